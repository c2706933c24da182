package main

// Each build compiles the standard packages that it imports, and this is the smallest.
import "syscall"

func main() {
	line := make([]byte, 16)
	length, _ := syscall.Read(0, line)
	syscall.Write(1, line[:length])
}
