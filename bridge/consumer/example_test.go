package consumer_test

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/consumer"
)

// Payments is the application's own store of payments.
type Payments interface {
	SetStatus(ctx context.Context, id, status string) error
	// Refresh asks the provider for the current status, and stores that.
	Refresh(ctx context.Context, id string) error
}

func trackStatus(payments Payments) consumer.Handler {
	return func(ctx context.Context, e consumer.Event) error {
		switch {
		case e.Stale, e.Stateless: // A later state is stored already, or this event has none.
			return nil
		case e.UnknownOrder, e.Status == "": // It may or may not be the latest, or is only a hint.
			return payments.Refresh(ctx, e.Subject)
		default:
			return payments.SetStatus(ctx, e.Subject, e.Status)
		}
	}
}

var payments Payments

func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err := consumer.Run(ctx, consumer.Config{
		Brokers: []string{"localhost:9092"},
		Group:   "order-status",
		Topics:  []string{"webhooks.yuno.payment"},
		Redis:   redis.NewClient(&redis.Options{Addr: "localhost:6379"}),
	}, trackStatus(payments))
	log.Print(err)
}
