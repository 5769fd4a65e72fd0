package cli

import "os"

func polledStdio() (in, out *os.File, restore func()) { return os.Stdin, os.Stdout, func() {} }
