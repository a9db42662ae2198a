package payments

import (
	"log/slog"
	"time"
)

const progressEvery = 5 * time.Second

// progress logs how a long piece of work is going. A short one stays silent.
type progress struct {
	log        *slog.Logger
	doing      string
	began, due time.Time
	// most is the most that was left, and told is set once it has logged.
	most int64
	told bool
}

func newProgress(log *slog.Logger, doing string) *progress {
	return &progress{log: log, doing: doing, began: time.Now(), due: time.Now().Add(progressEvery)}
}

// report takes how many records are left. After none, it starts afresh.
func (p *progress) report(left int64) {
	p.most = max(p.most, left)
	switch {
	case left == 0:
		if p.told {
			p.log.Info("finished "+p.doing, "took", time.Since(p.began).Round(time.Second).String())
		}
		*p = *newProgress(p.log, p.doing)
	case time.Now().After(p.due):
		p.log.Info(p.doing, "records_left", left, "percent_done", 100*(p.most-left)/p.most)
		p.due, p.told = time.Now().Add(progressEvery), true
	}
}
