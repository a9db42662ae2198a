package server

import (
	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/console"
	"github.com/hookbus/hookbus/bridge/console/activity"
)

// addConsole makes the console, and has it count the deliveries.
func (s *Server) addConsole() {
	counter := activity.NewCounter(s.Pipeline.Observer)
	s.Pipeline.Observer = counter
	s.console = console.New(console.Options{
		Version: s.options.Version, Counter: counter, Up: s.telemetry.Up, Buffer: s.buffer.Status,
		Deployment: func() console.Deployment {
			setup := s.Setup()
			return console.Deployment{
				Revision: setup, Enabled: s.options.Dev || setup.Config.Admin.Token != "",
				Endpoints: setup.Endpoints, Topics: setup.Topics,
				Kafka: setup.Kafka, Redis: setup.Config.Redis, Namespace: setup.Config.Dedupe.Namespace,
				Database: setup.Config.Database, Overdue: setup.Config.Sync.Overdue, PaymentsTopic: setup.Payments.Name, SyncGroup: SyncGroup(setup),
			}
		},
	})
}

// recoveries tells the console when a corrected secret has verified what was rejected.
type recoveries struct {
	buffer.Observer
	counter *activity.Counter
}

func (r recoveries) Recovered(result bridge.Result) {
	r.Observer.Recovered(result)
	r.counter.Note(activity.Labels{Endpoint: result.Event.Payload.Endpoint.Name, Outcome: activity.Recovered})
}
