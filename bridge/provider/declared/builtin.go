package declared

import (
	"embed"
	"io/fs"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/provider"
)

//go:embed builtin/*.yaml
var builtIn embed.FS

// BuiltIn compiles the declarations that come with hookbus.
func BuiltIn() (providers []*provider.Provider) {
	files, _ := fs.Glob(builtIn, "builtin/*.yaml") // The pattern is well formed.
	for _, file := range files {
		text, _ := builtIn.ReadFile(file)
		provider, err := Load(text)
		if err != nil {
			panic(file + ": " + err.Error())
		}
		providers = append(providers, provider)
	}
	slices.SortFunc(providers, func(a, b *provider.Provider) int { return strings.Compare(a.Name, b.Name) })
	return providers
}
