package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
)

func (c *cli) topics() *cobra.Command {
	var addPartitions, shortenRetention bool
	withPlan := func(then func(*cobra.Command, *admin.Cluster, *admin.Plan) error) func(*cobra.Command, []string, *config.Setup) error {
		return func(cmd *cobra.Command, _ []string, setup *config.Setup) (err error) {
			if setup.Config.TopicsFile == "" { // Then only the endpoints say which topics there should be.
				if setup, err = withEndpoints(cmd.Context(), setup); err != nil {
					return err
				}
			}
			cluster, err := admin.Open(setup.Kafka, kafka.CommandID)
			if err != nil {
				return err
			}
			defer cluster.Close()
			plan, err := cluster.Plan(cmd.Context(), setup.AllTopics(), setup.MaxRecord())
			if err != nil {
				return err
			}
			return then(cmd, cluster, plan)
		}
	}

	plan := c.kafkaClient(
		&cobra.Command{Use: "plan", Short: "Show how the cluster differs from topics.yaml", Args: cobra.NoArgs, Annotations: withoutSecrets},
		withPlan(func(_ *cobra.Command, _ *admin.Cluster, plan *admin.Plan) error {
			forbidden := slices.DeleteFunc(slices.Clone(plan.Drift), func(d admin.Drift) bool { return d.Action != admin.Grant })
			return errors.Join(c.report(plan, func() { c.printPlan(plan) }), admin.Join(forbidden))
		}))

	apply := c.kafkaClient(
		&cobra.Command{Use: "apply", Short: "Create the missing topics and correct the others' settings", Args: cobra.NoArgs, Annotations: withoutSecrets},
		withPlan(func(cmd *cobra.Command, cluster *admin.Cluster, plan *admin.Plan) error {
			actions := []admin.Action{admin.Create, admin.Alter}
			if addPartitions {
				actions = append(actions, admin.AddPartitions)
			}
			if shortenRetention {
				actions = append(actions, admin.ShortenRetention)
			}
			left, err := cluster.Apply(cmd.Context(), plan, actions...)
			if err != nil {
				return err
			}
			err = c.report(map[string]*admin.Plan{"before": plan, "after": left}, func() {
				if c.printPlan(plan); len(plan.Drift) > 0 {
					c.say("Applied %d of %d changes.", max(len(plan.Drift)-len(left.Drift), 0), len(plan.Drift))
				}
			})
			return errors.Join(err, admin.Join(left.Drift))
		}))
	apply.Flags().BoolVar(&addPartitions, "add-partitions", false, "add partitions, though a resource's new events then leave its old ones' partition")
	apply.Flags().BoolVar(&shortenRetention, "shorten-retention", false, "shorten retention, though Kafka then deletes the older events")

	cmd := &cobra.Command{Use: "topics", Short: "Compare Kafka's topics with the declared ones, and correct them", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // Without it, a misspelt subcommand would succeed.
	cmd.AddCommand(plan, apply)
	return cmd
}

func (c *cli) printPlan(plan *admin.Plan) {
	var rows [][]any
	for _, d := range plan.Drift {
		rows = append(rows, []any{d.Action, d.Topic, d.Setting, d.Have, d.Want, d.Risk})
	}
	if len(rows) > 0 {
		c.table("ACTION|TOPIC|SETTING|HAS|DECLARED|RISK", rows)
	} else {
		c.say("The cluster matches the declared topics.")
	}
	for _, warning := range plan.Caveats() {
		c.say("Note: %s.", warning)
	}
}
