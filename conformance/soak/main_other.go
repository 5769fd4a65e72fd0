//go:build !linux

package main

import "log"

func main() { log.Fatal("soak reads /proc, so it runs only on Linux") }
