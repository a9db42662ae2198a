package bench

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
)

// Flooded is how a bridge did with 64 connections of authentic payments, beside 64 of wrongly signed ones.
type Flooded struct {
	Keeps bool `json:"keeps_rejected"`
	// Authentic and Rejected are per second.
	Authentic float64 `json:"authentic_per_second"`
	Rejected  float64 `json:"rejected_per_second"`
}

// MeasureRejected has a bridge that keeps rejected requests take turns with one that does not.
func (b *Bench) MeasureRejected(ctx context.Context) ([]Flooded, error) {
	forger, err := auth.New(auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{sharedSecret + "!"}}}, yuno.Provider)
	if err != nil {
		return nil, err
	}
	results := []Flooded{{Keeps: false}, {Keeps: true}}
	var loads [][2]*load
	for _, result := range results {
		s, err := b.startStage(ctx, Hookbus, workload{bodies: payments, keepsNoRejected: !result.Keeps})
		if err != nil {
			return nil, err
		}
		defer s.close()
		forging := *s
		forging.signers = map[string]*auth.Methods{yuno.Provider.Name: forger}
		pair := [2]*load{newLoad(s, workload{bodies: payments}, 64, 0), newLoad(&forging, workload{bodies: payments, wrongSecret: true}, 64, 0)}
		defer pair[0].close()
		defer pair[1].close()
		loads = append(loads, pair)
	}
	turns := max(b.Duration/turn, 1)
	for range turns {
		for _, pair := range loads {
			var both errgroup.Group
			for _, l := range pair {
				both.Go(func() error {
					_, err := l.run(ctx, turn, 0)
					return err
				})
			}
			if err := both.Wait(); err != nil {
				return nil, err
			}
			time.Sleep(turn / 10) // What is still being stored must not count against the other.
		}
	}
	for i, pair := range loads {
		seconds := (turns * turn).Seconds()
		results[i].Authentic, results[i].Rejected = float64(pair[0].taken.Load())/seconds, float64(pair[1].taken.Load())/seconds
	}
	return results, nil
}
