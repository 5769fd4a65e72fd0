package protocol

import "encoding/json"

// JSON returns the error as a tool gives it to a model: {"error": {"code", "message", "retryable"}}.
func (e *Error) JSON() []byte {
	type detail struct {
		Code      Code   `json:"code"`
		Message   string `json:"message"`
		Retryable bool   `json:"retryable"`
	}
	text, _ := json.Marshal(map[string]detail{"error": {e.Code, e.Message, e.Code.Retryable()}}) // These types always encode.
	return text
}
