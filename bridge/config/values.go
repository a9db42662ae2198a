package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/secret"
)

var (
	reference = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)
	// nearReference is a variable as a shell, Kubernetes or Windows would also take it.
	nearReference = regexp.MustCompile(`^(\$(\{.*\}|\([A-Z0-9_]+\)|[A-Z]+_[A-Z0-9_]+)|%[A-Z]+_[A-Z0-9_]+%)$`)
	// storeReference is where a secret is kept, as a secret store, a template or a manual writes it.
	storeReference = regexp.MustCompile(`(?i)^(` + strings.Join([]string{
		`(vault|bao|env|file|ssm|sm|op|kms|sops|secrets?|secretref|secretsmanager|aws-?sm|gcp-?sm|azurekeyvault|doppler|berglas|ref\+\w+):.*`,
		`arn:aws[\w-]*:.*`, `projects/[^/]+/secrets/.*`, `@Microsoft\.KeyVault\(.*`, `https://[^/]+\.vault\.azure\.net/.*`, `ENC\[.*\]`,
		`/(run|var|etc|mnt|vault|secrets?)/[\w./-]+`, `\{\{.*\}\}`, `<[\w :/#.-]+>`,
	}, "|") + `)$`)
)

// resolve is the decoding hook that follows ${VARIABLE} and file:PATH.
func (l *Loader) resolve(_, to reflect.Type, value any) (any, error) {
	if list, isList := value.([]any); isList && to == reflect.TypeFor[[]string]() {
		return splitElements(list), nil
	}
	text, ok := value.(string)
	if !ok || to.Kind() == reflect.Pointer || to.Kind() == reflect.Slice && to != reflect.TypeFor[[]string]() {
		return value, nil // Text comes again, as what is pointed to or as the list's one element.
	}
	text, err := expand(text)
	switch {
	case err != nil:
		return nil, err
	case to == reflect.TypeFor[secret.Value]():
		return l.secret(text)
	case to == reflect.TypeFor[secret.PEM]() && !strings.Contains(text, "-----BEGIN"):
		return l.readNonEmpty(l.relative(strings.TrimPrefix(text, "file:")))
	}
	return text, nil
}

func expand(text string) (_ string, err error) {
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		if os.Getenv(name) == "" {
			err = fmt.Errorf("%s is not set; set the variable, or write the value here", name)
		}
		return os.Getenv(name)
	})
	return text, err
}

// splitElements makes several elements of one with commas, as a variable may
// bring. An element that is at fault is left for the error to name.
func splitElements(list []any) []any {
	split := make([]any, 0, len(list))
	for _, element := range list {
		text, _ := element.(string)
		text, err := expand(text)
		if err != nil || !strings.Contains(text, ",") {
			split = append(split, element)
			continue
		}
		for part := range strings.SplitSeq(text, ",") {
			if part = strings.TrimSpace(part); part != "" {
				split = append(split, part)
			}
		}
	}
	return split
}

// secret leaves off the line ending that editors and `echo` add. It refuses a
// reference that it cannot follow: taken as it stands, that would be a secret
// that anyone who sees the configuration knows.
func (l *Loader) secret(text string) (_ secret.Value, err error) {
	switch path, isFile := strings.CutPrefix(text, "file:"); {
	case isFile:
		text, err = l.readNonEmpty(l.relative(strings.TrimSpace(path)))
	case nearReference.MatchString(strings.TrimSpace(text)):
		err = errors.New("looks like a variable, but only ${NAME} is understood; a secret of this form must come from file:PATH")
	case storeReference.MatchString(strings.TrimSpace(text)):
		err = errors.New("looks like a reference to a secret, but only ${NAME} and file:PATH are followed; a secret of this form must come from file:PATH")
	}
	if text = strings.TrimRight(text, "\r\n"); err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("is empty; give it a value or remove it")
	}
	return secret.Value(text), err
}
