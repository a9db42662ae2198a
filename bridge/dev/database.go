package dev

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/server"
)

// Database asks `hookbus dev`, at its admin address, where its SQLite file is. That depends on where it was started.
func Database(ctx context.Context, admin string) (payments.DatabaseOptions, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	absent := fmt.Errorf("%w\nOr start `hookbus dev`, which has one", payments.ErrNoDatabase)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+config.Local(admin)+server.DevDatabasePath, nil)
	if err != nil {
		return payments.DatabaseOptions{}, err
	}
	response, err := new(http.Transport).RoundTrip(request) // It follows no redirect, and uses no proxy.
	if err != nil {
		return payments.DatabaseOptions{}, absent
	}
	defer response.Body.Close()
	path, err := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	if err != nil || response.StatusCode != http.StatusOK {
		return payments.DatabaseOptions{}, absent
	}
	return payments.SQLite(string(path)), nil
}
