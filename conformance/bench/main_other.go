//go:build !linux

package main

import "log"

func main() { log.Fatal("bench reads /proc, so it runs only on Linux") }
