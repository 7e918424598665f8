package launch

import (
	"slices"
	"strings"
)

// Inherited picks from a process's environment what its containers may see: the
// whitelist, and what any program needs to find its tools and speak its locale.
func Inherited(environ, whitelist []string) map[string]string {
	allowed := slices.Concat(whitelist, []string{"PATH", "LANG", "LANGUAGE", "TZ", "TMPDIR"})
	inherited := map[string]string{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if slices.Contains(allowed, name) || strings.HasPrefix(name, "LC_") {
			inherited[name] = value
		}
	}
	return inherited
}
