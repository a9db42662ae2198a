package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// consoleAnswer is what the benchmark checks of any answer of the console's API.
type consoleAnswer struct {
	Message                           string
	Rows, Payments, Resources, Topics []json.RawMessage
	Older                             string
	Progress                          struct{ Done bool }
}

// askConsole asks as the page does, again and again for the rest of its rows,
// until the answer is done.
func (s *stage) askConsole(ctx context.Context, path string, rows int) (answer consoleAnswer, err error) {
	var found []json.RawMessage
	for more := ""; !answer.Progress.Done; more = fmt.Sprintf("&before=%s&limit=%d", answer.Older, rows-len(found)) {
		answer = consoleAnswer{}
		text, err := s.askAdmin(ctx, "/api/"+path+more)
		if err == nil {
			err = json.Unmarshal(text, &answer)
		}
		if err != nil {
			return answer, err
		}
		if answer.Message != "" {
			return answer, errors.New(answer.Message)
		}
		found = append(found, answer.Rows...)
	}
	answer.Rows = found
	return answer, nil
}

// consoleFinds returns a reader that must find so many events or resources.
func (s *stage) consoleFinds(ctx context.Context, path string, want int) func() error {
	return func() error {
		answer, err := s.askConsole(ctx, path, want)
		if found := len(answer.Rows) + len(answer.Payments) + len(answer.Resources); err == nil && found != want {
			err = fmt.Errorf("it found %d, not %d", found, want)
		}
		return err
	}
}

// openConsole loads what the first screen shows.
func (s *stage) openConsole(ctx context.Context) error {
	var status consoleAnswer
	for len(status.Topics) == 0 {
		text, err := s.askAdmin(ctx, "/api/status")
		if err != nil {
			return err
		}
		if err := json.Unmarshal(text, &status); err != nil || status.Message != "" {
			return cmp.Or(err, errors.New(status.Message))
		}
	}
	return s.consoleFinds(ctx, "events?limit=8", 8)()
}

const (
	crowdedRate = 200
	crowdedFor  = 5 * time.Second
)

// deliverBesideSearches times deliveries at a steady rate, while so many different searches read every partition.
func (s *stage) deliverBesideSearches(ctx context.Context, l *load, searches int) (Reading, error) {
	searching, stop := context.WithCancel(ctx)
	defer stop()
	var searchers errgroup.Group
	began := time.Now().UnixNano() // No search may be one that the bridge has finished.
	for i := range searches {
		searchers.Go(func() error {
			if _, err := s.askConsole(searching, fmt.Sprintf("search?related&id=nobody-%d-%d", began, i), 0); searching.Err() == nil {
				return err
			}
			return nil
		})
	}
	l.rate = crowdedRate
	defer func() { l.rate = 0 }()
	latencies, err := l.run(ctx, crowdedFor, 0)
	_, peak, errUsage := usage(s.server.PID())
	stop()
	if err = errors.Join(err, errUsage, searchers.Wait()); err != nil || len(latencies) == 0 {
		return Reading{}, cmp.Or(err, errors.New("no delivery was taken"))
	}
	slices.Sort(latencies)
	return Reading{fmt.Sprintf("p99 delivery, %d searches", searches), int64(len(latencies)), latencies[len(latencies)*99/100], peak}, nil
}
