package consumer_test

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/consumer"
)

func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err := consumer.Run(ctx, consumer.Config{
		Brokers: []string{"localhost:9092"},
		Group:   "notifier",
		Topics:  []string{"webhooks.yuno.payment"},
		Redis:   redis.NewClient(&redis.Options{Addr: "localhost:6379"}), // optional
	}, func(_ context.Context, e consumer.Event) error {
		if !e.Stale && !e.Redelivered {
			log.Printf("payment %q is now %q", e.Subject, e.Status)
		}
		return nil // An error has it called again.
	})
	log.Print(err)
}
