// Package msk signs in to Amazon MSK with IAM. It alone needs AWS's SDK.
package msk

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/segmentio/kafka-go/sasl"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/kafka/oauth"
)

const (
	// credentialsMargin is how early temporary credentials are replaced. MSK ends
	// a session when they expire, and refuses one that would be too short.
	credentialsMargin = 5 * time.Minute
	// roleSession is fixed, as the SDK's default changes with each renewal, and
	// Kafka refuses a change of principal on a connection.
	roleSession = "hookbus"
)

var regionForm = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`)

// Mechanism signs a new token for each authentication, which takes no request,
// with credentials from AWS's default chain.
func Mechanism(region string) (sasl.Mechanism, error) {
	if !regionForm.MatchString(region) {
		return nil, mistake.New("region", "give the cluster's AWS region, such as eu-west-1")
	}
	chain, err := config.LoadDefaultConfig(context.Background(), config.WithRegion(region),
		config.WithDefaultsMode(aws.DefaultsModeStandard), // "auto" would ask the instance's metadata service now.
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = credentialsMargin }),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = cmp.Or(o.RoleSessionName, roleSession) }),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName = cmp.Or(o.RoleSessionName, roleSession)
		}))
	if err != nil {
		return nil, mistake.New("mechanism", "reading AWS's configuration: %w", err)
	}
	return oauth.Bearer(func(ctx context.Context) (string, error) {
		token, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, region, chain.Credentials)
		return token, err
	}), nil
}
