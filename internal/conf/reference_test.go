package conf_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/conf"
)

var update = flag.Bool("update", false, "rewrite the configuration reference")

const referencePath = "../../docs/configuration.md"

const referenceIntroduction = `# Configuration

<!-- Generated from internal/conf by "make generate". -->

Spindle reads ~core-site.xml~, ~hdfs-site.xml~, ~yarn-site.xml~ and ~mapred-site.xml~, in that order, from the
folder named by ~--conf~ or else ~HADOOP_CONF_DIR~, and then ~-D key=value~. No file is needed. Hadoop's rules hold:
later values win unless one is ~<final>~; ~${key}~, ~${env.NAME}~ and ~${env.NAME:-fallback}~ are expanded (at most 20
in a value); XInclude works (at most 16 deep); and the common deprecated names, such as ~mapred.reduce.tasks~, share
the value of the current ones. A value of the wrong type is refused, with its key and file.

| Key | Type | Default | Meaning |
|---|---|---|---|
`

func TestTheReferencePageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(referenceIntroduction, "~", "`"))
	for _, key := range conf.Declarations() {
		fallback := ""
		if key.Default != "" {
			fallback = "`" + strings.ReplaceAll(key.Default, "\t", `\t`) + "`"
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", key.Name, key.Type, fallback, key.Help)
	}
	if *update {
		if err := os.WriteFile(referencePath, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if current, err := os.ReadFile(referencePath); err != nil || string(current) != page.String() {
		t.Errorf("docs/configuration.md is out of date; run make generate (read error: %v)", err)
	}
}
