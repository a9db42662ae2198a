package receiver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/hookbus/hookbus/bridge/internal/admission"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
)

// bodyAllowance is what a body may take without counting toward limits.in_flight.
// It holds the usual webhook, which thus never waits for memory.
const bodyAllowance = 16 << 10

// readBody reads a whole body. The caller releases the buffer, even after an error.
// Shared memory is asked for only once the allowance is full, so that a header
// alone reserves none.
func readBody(conn *admission.Conn, w http.ResponseWriter, request *http.Request, limit int) (*buffers.Buffer, error) {
	size, source := int(request.ContentLength), request.Body
	if size < 0 { // Chunked.
		size, source = limit, http.MaxBytesReader(w, source, int64(limit))
	}
	buffer, reserved := buffers.Get(min(size, bodyAllowance)), 0
	for {
		free := buffer.B[len(buffer.B):cap(buffer.B)]
		switch {
		case len(free) > 0:
		case len(buffer.B) >= size: // Only the end, or the error for too much, can follow.
			free = make([]byte, 1)
		default:
			if reserved == 0 { // All at once: bodies that each held a part could wait for one another.
				reserved = buffers.Size(size)
				if err := conn.Reserve(reserved); err != nil {
					return buffer, err
				}
			}
			larger := buffers.Get(min(size, 4*len(buffer.B)))
			larger.B = append(larger.B, buffer.B...)
			buffer.Release()
			buffer = larger
			continue
		}
		n, err := source.Read(free)
		switch buffer.B = buffer.B[:len(buffer.B)+n]; {
		case errors.Is(err, io.EOF):
			if spare := reserved - cap(buffer.B); spare > 0 {
				conn.Unreserve(spare)
			}
			return buffer, conn.Hold()
		case err != nil:
			return buffer, cmp.Or(conn.Err(), fmt.Errorf("reading the body: %w", err))
		}
	}
}
