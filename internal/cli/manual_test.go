package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// Each command has a row in docs/commands.md, and its flags are on the page that the row links to.
func TestManualCoversEveryCommandAndFlag(t *testing.T) {
	pageOf := commandPages(t)
	flagName := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`)
	var check func(cmd *cobra.Command, parentPage string)
	check = func(cmd *cobra.Command, parentPage string) {
		name := strings.TrimPrefix(cmd.CommandPath(), "maitre ")
		if cmd.Hidden || name == "completion" { // its flags are cobra's
			return
		}
		page := cmp.Or(pageOf[name], parentPage)
		if page == "" && !cmd.HasSubCommands() {
			t.Errorf("docs/commands.md has no row for %s", name)
		}
		page = cmp.Or(page, "commands.md")
		text := manualPage(t, page)
		for _, flag := range flagName.FindAllStringSubmatch(cmd.LocalFlags().FlagUsages(), -1) {
			if !regexp.MustCompile(flag[1] + `[^\w-]`).MatchString(text) {
				t.Errorf("docs/%s does not mention %s of %s", page, flag[1], name)
			}
		}
		for _, sub := range cmd.Commands() {
			check(sub, pageOf[name])
		}
	}
	check(newRoot(), "")
}

// commandPages reads the table that opens docs/commands.md.
func commandPages(t *testing.T) map[string]string {
	table, _, _ := strings.Cut(manualPage(t, "commands.md"), "\n## ")
	pageOf := map[string]string{}
	for _, link := range regexp.MustCompile("\\[`([^]]+)`\\]\\(([^)#]*)").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(link[1], "`, `") {
			pageOf[name] = cmp.Or(link[2], "commands.md")
		}
	}
	return pageOf
}

func manualPage(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
