package platform

// Reading says how the programs on a terminal are waiting for its input.
type Reading int

// The ways of waiting.
const (
	NotReading Reading = iota
	// ReadingText means that a process waits for the terminal and for nothing else.
	ReadingText
	// ReadingSecret is ReadingText with line input and echo off.
	ReadingSecret
	// Polling means that a process watches a raw terminal, perhaps among other things; or that the system allows only a guess.
	Polling
)
