package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hookbus/hookbus/bridge/config"
)

// Probe asks the process on this machine that has an admin address whether it is ready.
func Probe(ctx context.Context, adminListen string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+config.Local(adminListen)+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 3 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("not ready: /readyz answered %d", response.StatusCode)
	}
	return nil
}
