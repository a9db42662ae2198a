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
	case bridge.Published, bridge.Duplicate, bridge.Quarantined, bridge.Acknowledged:
		status, text = http.StatusOK, accepted(header, report, outcome)
	case bridge.Rejected:
		status, text = http.StatusUnauthorized, `{"received":false,"error":"unauthorized"}`
	case bridge.TooLarge:
		header.Set("Connection", "close")
		status, text = http.StatusRequestEntityTooLarge, `{"received":false,"error":"the body is over `+strconv.Itoa(int(r.limits.Body))+` bytes"}`
	default:
		header.Set("Retry-After", retryAfter)
		status, text = http.StatusServiceUnavailable, `{"received":false,"error":"temporarily unavailable"}`
		if report.Buffered() {
			text = `{"received":false,"buffered":true,"error":"temporarily unavailable"}`
		}
	}
	header["Content-Length"] = []string{strconv.Itoa(len(text))}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // A sender that has gone will try again.
}

// OutcomeHeader has the outcome of a delivery whose provider dictates the answer's text.
const OutcomeHeader = "Hookbus-Outcome"

func accepted(header http.Header, report *bridge.Report, outcome bridge.Outcome) string {
	switch {
	case report.Reply != "":
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("X-Content-Type-Options", "nosniff") // A handshake's reply is the sender's own text.
		header.Set(OutcomeHeader, string(outcome))
		return report.Reply
	case len(report.Results) == 1:
		return `{"received":true,"id":"` + report.Results[0].Event.ID + `","outcome":"` + string(outcome) + `"}`
	}
	return `{"received":true,"events":` + strconv.Itoa(len(report.Results)) + `,"outcome":"` + string(outcome) + `"}`
}
