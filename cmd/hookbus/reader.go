package main

import (
	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// kafkaReader is kafkaClient, for a command that reads topics or offsets.
func (c *cli) kafkaReader(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, setup *config.Setup, reader *read.Reader) error) *cobra.Command {
	return c.kafkaClient(cmd, func(cmd *cobra.Command, args []string, setup *config.Setup) error {
		reader, err := read.Open(setup.Kafka, kafka.CommandID)
		if err != nil {
			return err
		}
		defer reader.Close()
		return run(cmd, args, setup, reader)
	})
}

// chooseTopics resolves --topic flags. A topic that was named must exist. With
// no flag, one that is missing does not stand in the way of the others.
func (c *cli) chooseTopics(setup *config.Setup, reader *read.Reader, flags []string) ([]string, error) {
	if len(flags) == 0 {
		told := map[string]bool{}
		reader.Missing = func(topic string) {
			if !told[topic] {
				c.tell("%s does not exist", topic)
			}
			told[topic] = true
		}
	}
	return setup.Topics.Choose(flags)
}

// scanner tells the person how a long scan is going.
func (c *cli) scanner(reader *read.Reader) read.Scanner {
	return read.Scanner{Reader: reader, Progress: c.progress(), Notice: func(message string) { c.tell("%s", message) }}
}
