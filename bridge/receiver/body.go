package receiver

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/admission"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
)

// bodyAllowance is what a body may take without counting toward limits.in_flight.
// It holds the usual webhook, which thus never waits for memory.
const bodyAllowance = 16 << 10

// readBody reads a whole body. The caller releases the buffer, even after an error.
func readBody(conn *admission.Conn, w http.ResponseWriter, request *http.Request, limit int) (*buffers.Buffer, error) {
	size, source := int(request.ContentLength), request.Body
	if size < 0 { // Chunked.
		size, source = limit, http.MaxBytesReader(w, source, int64(limit))
	}
	// A header alone reserves no shared memory: the allowance has to be filled first.
	buffer := buffers.Get(min(size, bodyAllowance))
	ended, err := fill(buffer, source, size)

	// The rest is reserved at once, as bodies that each held a part could wait for one another.
	var room, inflated int
	if !ended {
		room = buffers.Size(size)
	}
	if bridge.Compressed(buffer.B) {
		inflated = limit
	}
	if err == nil && room+inflated > 0 {
		err = conn.Reserve(room + inflated)
	}
	for err == nil && !ended {
		larger := buffers.Get(min(size, 4*len(buffer.B)))
		larger.B = append(larger.B, buffer.B...)
		buffer.Release()
		buffer = larger
		ended, err = fill(buffer, source, size)
	}
	if err != nil {
		return buffer, cmp.Or(conn.Err(), err)
	}
	if spare := room - cap(buffer.B); spare > 0 {
		conn.Unreserve(spare)
	}
	return buffer, conn.Hold()
}

// fill reads until a body of at most size bytes has ended, or the buffer is too small for it.
func fill(buffer *buffers.Buffer, source io.Reader, size int) (ended bool, err error) {
	for {
		free := buffer.B[len(buffer.B):cap(buffer.B)]
		if len(free) == 0 {
			if len(buffer.B) < size {
				return false, nil
			}
			free = make([]byte, 1) // Only the end, or the error for too much, can follow.
		}
		n, err := source.Read(free)
		switch buffer.B = buffer.B[:len(buffer.B)+n]; {
		case errors.Is(err, io.EOF):
			return true, nil
		case err != nil:
			return false, fmt.Errorf("reading the body: %w", err)
		}
	}
}
