package bench

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/redis/go-redis/v9"
	kafkago "github.com/segmentio/kafka-go"
)

// serveBaseline runs Floor or Plain, as the environment describes. They share no
// code with the bridge, so that tuning it cannot move them.
func serveBaseline(name string) error {
	publish := func(echo.Context, []byte) error { return nil }
	if name == Plain {
		var err error
		if publish, err = plainPublisher(); err != nil {
			return err
		}
	}
	key := []byte(os.Getenv("SECRET"))
	e := echo.New()
	e.POST("/webhooks/:provider", func(c echo.Context) error {
		request := c.Request()
		body := make([]byte, request.ContentLength)
		if _, err := io.ReadFull(request.Body, body); err != nil {
			return err
		}
		signature, _ := base64.StdEncoding.DecodeString(request.Header.Get("X-Hmac-Signature"))
		if c.Param("provider") == "paylead" {
			signature, _ = hex.DecodeString(request.Header.Get("X-Paylead-Signature-256"))
		}
		mac := hmac.New(sha256.New, key)
		if mac.Write(body); !hmac.Equal(signature, mac.Sum(nil)) {
			return c.NoContent(http.StatusUnauthorized)
		}
		if err := publish(c, body); err != nil {
			return err
		}
		return c.NoContent(http.StatusOK)
	})
	return e.Start(os.Getenv("LISTEN"))
}

// plainPublisher is what one would write first. It keeps fewer promises: it sets
// its key before Kafka has the event, and tells events apart by too little.
func plainPublisher() (func(echo.Context, []byte) error, error) {
	options, err := redis.ParseURL(os.Getenv("REDIS_URL"))
	if err != nil {
		return nil, err
	}
	seen := redis.NewClient(options)
	writer := &kafkago.Writer{
		Addr: kafkago.TCP(strings.Split(os.Getenv("KAFKA_BROKERS"), ",")...), Topic: os.Getenv("TOPIC"),
		Balancer: kafkago.Murmur2Balancer{}, RequiredAcks: kafkago.RequireAll, BatchTimeout: time.Millisecond,
	}
	return func(c echo.Context, body []byte) error {
		var payload struct {
			Type string `json:"type_event"`
			Data struct {
				Payment struct {
					ID        string `json:"id"`
					Key       string `json:"idempotency_key"`
					UpdatedAt string `json:"updated_at"`
				} `json:"payment"`
			} `json:"data"`
		}
		if err := json.Unmarshal(body, &payload); err != nil {
			return err
		}
		ctx, payment := c.Request().Context(), payload.Data.Payment
		id := payload.Type + ":" + payment.Key
		if first, err := seen.SetNX(ctx, id, 1, 240*time.Hour).Result(); !first {
			return err
		}
		value, err := json.Marshal(object{
			"specversion": "1.0", "id": id, "source": "/yuno/yuno", "type": payload.Type,
			"subject": payment.ID, "time": payment.UpdatedAt, "data": json.RawMessage(body),
		})
		if err != nil {
			return err
		}
		return writer.WriteMessages(ctx, kafkago.Message{Key: []byte(payment.ID), Value: value})
	}, nil
}
