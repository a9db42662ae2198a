// Package awsiam lets a consumer sign in to Amazon MSK. It is a package of its
// own so that other consumers do without AWS's SDK.
package awsiam

import (
	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/kafka/msk"
)

// Mechanism returns one for consumer.Config.SASL that uses AWS's default
// credential chain. MSK also needs Config.TLS.
func Mechanism(region string) (sasl.Mechanism, error) { return msk.Mechanism(region) }
