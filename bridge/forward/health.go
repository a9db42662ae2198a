package forward

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/pause"
)

// maxPause is the longest that the service can ask to be left alone.
const maxPause = time.Hour

// health is what the service's answers have shown of it. Its times are Unix nanoseconds.
type health struct {
	down     atomic.Bool
	answered atomic.Int64
	// resume is when requests may go on, after a Retry-After.
	resume atomic.Int64
}

// unavailable has the statuses with which a proxy, or a service under load, answers any request.
var unavailable = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

// judge returns the handler's error for an answer, or for the failure that came instead.
func (f *Forwarder) judge(response *http.Response, err error) error {
	if err == nil {
		err = refusal(response)
		if !slices.Contains(unavailable, response.StatusCode) {
			f.noteUp()
			return err
		}
		if pausesAll := response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable; pausesAll {
			until := time.Now().Add(min(apiclient.RetryAfter(response.Header), maxPause))
			f.resume.Store(max(f.resume.Load(), until.UnixNano()))
		}
	}
	f.noteDown(err)
	return consumer.Unavailable(err)
}

func (f *Forwarder) noteUp() {
	if f.answered.Store(time.Now().UnixNano()); f.down.Swap(false) {
		f.log.Info("the service is reachable again", "url", f.URL())
	}
}

// noteDown takes no notice while other events get their answers.
func (f *Forwarder) noteDown(err error) {
	if time.Since(time.Unix(0, f.answered.Load())) > time.Second && !f.down.Swap(true) {
		f.log.Error("the service is unreachable; events wait for it", "url", f.URL(), "error", err)
	}
}

func (h *health) awaitResume(ctx context.Context) {
	for wait := time.Duration(1); wait > 0 && ctx.Err() == nil; {
		if wait = time.Until(time.Unix(0, h.resume.Load())); wait > 0 {
			pause.For(ctx, wait)
		}
	}
}

// refusal is nil for a 2xx. It quotes nothing of the reply, which could put
// payment data in the log.
func refusal(response *http.Response) error {
	if response.StatusCode/100 == 2 {
		return nil
	}
	err := fmt.Errorf("the service answered %d", response.StatusCode)
	if response.StatusCode/100 == 3 {
		err = fmt.Errorf("%w, and redirects are not followed", err)
	}
	if delay := apiclient.RetryAfter(response.Header); delay > 0 {
		return consumer.RetryAfter(err, delay)
	}
	return err
}
