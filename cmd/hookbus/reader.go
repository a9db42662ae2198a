package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev"
	"github.com/hookbus/hookbus/bridge/dev/embedded"
	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// kafkaReader is kafkaClient, for a command that reads topics or offsets.
func (c *cli) kafkaReader(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, setup *config.Setup, reader *read.Reader) error) *cobra.Command {
	cmd.Annotations = withoutSecrets
	return c.kafkaClient(cmd, func(cmd *cobra.Command, args []string, setup *config.Setup) error {
		reader, err := read.Open(setup.Kafka, kafka.CommandID)
		if err != nil {
			return err
		}
		defer reader.Close()
		return run(cmd, args, setup, reader)
	})
}

// chooseTopics resolves --topic flags against what the cluster has.
func chooseTopics(ctx context.Context, setup *config.Setup, reader *read.Reader, flags []string) ([]string, error) {
	_, cluster, err := reader.Topics(ctx)
	if err != nil {
		return nil, err
	}
	return setup.TopicsIn(cluster).Choose(flags)
}

func listTopics(ctx context.Context, setup *config.Setup) (clusterID string, topics []string, err error) {
	reader, err := read.Open(setup.Kafka, kafka.CommandID)
	if err != nil {
		return "", nil, err
	}
	defer reader.Close()
	return reader.Topics(ctx)
}

// withEndpoints returns the setup of a command that needs the deployment's endpoints. Only
// if none is configured, and its Kafka is that of `hookbus dev`, are they dev's.
func withEndpoints(ctx context.Context, setup *config.Setup) (*config.Setup, error) {
	if len(setup.Endpoints) > 0 {
		return setup, nil
	}
	clusterID, _, err := listTopics(ctx, setup)
	if err != nil {
		return nil, err
	}
	if !embedded.IsCluster(clusterID) {
		return nil, config.ErrNoEndpoints
	}
	return dev.Setup(setup)
}

// scanner tells the person how a long scan is going.
func (c *cli) scanner(reader *read.Reader) history.Scanner {
	return history.Scanner{Reader: reader, Progress: c.progress(), Notice: func(message string) { c.tell("%s", message) }}
}
