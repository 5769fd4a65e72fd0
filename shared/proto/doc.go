// Package proto holds the definitions of the two gRPC services. Their generated messages are the API.
package proto

//go:generate go run ./internal/generate
