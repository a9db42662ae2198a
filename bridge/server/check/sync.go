package check

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/server"
	"github.com/hookbus/hookbus/bridge/topics"
)

// Sync examines what `hookbus sync` needs, and nothing that only the bridge does. It changes nothing.
func Sync(ctx context.Context, s *config.Setup) (found Findings) {
	needed := topics.Set{s.Payments}
	if asks(s) { // It then publishes as the bridge does.
		needed = s.AllTopics()
		checkRedisServer(ctx, s, &found)
	}
	checkSync(ctx, s, checkTopics(ctx, s, needed, &found), &found)
	checkAPIs(ctx, s, &found)
	return found
}

// checkSync takes the plan of the topics, which is nil if Kafka did not answer.
func checkSync(ctx context.Context, s *config.Setup, plan *admin.Plan, found *Findings) {
	const area = "sync"
	var clusterID string
	if plan != nil {
		clusterID = plan.ClusterID
		checkReading(ctx, s, found)
	}
	database, err := payments.Open(s.Config.Database, false)
	if errors.Is(err, fs.ErrNotExist) {
		found.add(Note, area, "the SQLite file does not exist; sync creates it, but not its directory")
		return
	} else if err != nil {
		found.add(Failure, area, "%v", err)
		return
	}
	defer database.Close()
	if finding, err := database.Check(ctx, s.Payments.Name, clusterID); err != nil {
		found.add(Failure, area, "%v", err)
	} else {
		found.add(Fine, area, "%s", finding)
	}
}

func checkReading(ctx context.Context, s *config.Setup, found *Findings) {
	const area = "sync"
	reader, err := read.Open(s.Kafka, kafka.CommandID)
	if err != nil {
		found.add(Failure, area, "%v", err)
		return
	}
	defer reader.Close()
	_, cluster, err := reader.Topics(ctx)
	if err != nil {
		found.add(Failure, area, "%v", err)
		return
	}
	if names := server.SyncTopics(s, cluster); len(names) > 0 {
		found.add(Fine, area, "without --topic, it reads %s", strings.Join(names, ", "))
	} else {
		found.add(Warning, area, "this Kafka user sees no topic that can hold payments; sync waits for one")
	}
	group := server.SyncGroup(s)
	if _, err := reader.Admin.FetchOffsets(ctx, group); errors.Is(err, kerr.GroupAuthorizationFailed) {
		found.add(Failure, area, "this Kafka user has no right to the group %s; grant it Read", group)
	}
}
