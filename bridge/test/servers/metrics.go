package servers

import (
	"fmt"
	"strings"
)

// Metric finds a series, written as it is exposed, in the text of /metrics.
func Metric(text, series string) (value float64, err error) {
	_, rest, _ := strings.Cut(text, "\n"+series+" ")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		return 0, fmt.Errorf("the metric %s: %w", series, err)
	}
	return value, nil
}
