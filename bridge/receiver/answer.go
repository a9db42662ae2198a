package receiver

import (
	"io"
	"net/http"
	"strconv"

	"github.com/hookbus/hookbus/bridge"
)

const retryAfter = "5"

var contentType = []string{"application/json"}

// answer tells the client nothing of why a request was refused.
func (r *Receiver) answer(w http.ResponseWriter, report *bridge.Report) {
	header := w.Header()
	header["Content-Type"] = contentType
	var status int
	var text string
	switch outcome := report.Outcome(); outcome {
	case bridge.Published, bridge.Duplicate, bridge.Quarantined:
		status, text = http.StatusOK, `{"received":true,"id":"`+report.Results[0].Event.ID+`","outcome":"`+string(outcome)+`"}`
	case bridge.Rejected:
		status, text = http.StatusUnauthorized, `{"received":false,"error":"unauthorized"}`
	case bridge.TooLarge:
		header.Set("Connection", "close")
		status, text = http.StatusRequestEntityTooLarge, `{"received":false,"error":"the body is over `+strconv.Itoa(int(r.limits.Body))+` bytes"}`
	default:
		header.Set("Retry-After", retryAfter)
		status, text = http.StatusServiceUnavailable, `{"received":false,"error":"temporarily unavailable"}`
	}
	header["Content-Length"] = []string{strconv.Itoa(len(text))}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // A sender that has gone will try again.
}
