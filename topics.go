// Package hookbus embeds the default topics.yaml.
package hookbus

import _ "embed"

// TopicsYAML is the topics.yaml beside this file.
//
//go:embed topics.yaml
var TopicsYAML []byte
