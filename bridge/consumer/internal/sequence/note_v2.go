package sequence

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// parseKeyNote reads what a note of version 1 or 2 says of one family. Those were kept by record key:
//
//	<newest time>@<offset>{@<stage>,<family>,<status>[,<time>[,<id>]]}
//
// A time is left out where it is the newest, and empty where there is none. Version 1
// has only the first two parts. The id "repeated" stands for Repeated.
func parseKeyNote(text string, e *schema.Event) (latest schema.Latest, err error) {
	parts := strings.Split(text, "@")
	newest, err := time.Parse(time.RFC3339, parts[0])
	if err != nil {
		return latest, err
	}
	if len(parts) <= 2 {
		if time.Until(newest) > schema.MaxClockSkew { // Version 1 believed any time.
			return latest, nil
		}
		return latest.WithPosition(schema.Position{Time: newest, Status: e.Status}), nil
	}
	for _, part := range parts[2:] {
		fields := strings.Split(part, ",")
		if len(fields) < 3 {
			return latest, errors.New("too few fields")
		}
		stage, err := strconv.ParseInt(fields[0], 10, 32)
		p := schema.Position{Time: newest, Stage: int32(stage), Status: fields[2]}
		if len(fields) > 3 {
			p.Time, _ = time.Parse(time.RFC3339, fields[3]) // It is zero where the field is empty.
		}
		switch {
		case err != nil:
			return latest, err
		case fields[1] != url.QueryEscape(e.Family):
		case len(fields) > 4 && fields[4] == "repeated":
			latest.Repeated = true
		default:
			latest = latest.WithPosition(p)
		}
	}
	return latest, nil
}
