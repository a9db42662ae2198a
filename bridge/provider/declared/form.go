package declared

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// form checks the required and enum tags below a value, and puts enums in lower case.
func (c *compiler) form(key string, value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		c.form(key, value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			c.form(fmt.Sprintf("%s[%d]", key, i), value.Index(i))
		}
	case reflect.Map:
		for name, member := range value.Seq2() {
			c.form(key+"."+name.String(), member)
		}
	case reflect.Struct:
		for field, member := range value.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("mapstructure"), ",")
			key, allowed := strings.Trim(key+"."+name, "."), strings.Fields(field.Tag.Get("enum"))
			remedy := "add it (`hookbus providers show stripe` has an example)"
			if len(allowed) > 0 {
				member.SetString(strings.ToLower(member.String()))
				remedy = "use one of " + strings.Join(allowed, ", ")
			}
			switch empty := member.IsZero() || member.Kind() == reflect.Slice && member.Len() == 0; {
			case empty && field.Tag.Get("required") != "":
				c.fail(key, "is missing; %s", remedy)
			case empty:
			case len(allowed) > 0 && !slices.Contains(allowed, member.String()):
				c.fail(key, "%q is not known; %s", member.String(), remedy)
			default:
				c.form(key, member)
			}
		}
	}
}
