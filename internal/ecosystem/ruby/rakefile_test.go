package ruby

import (
	"strings"
	"testing"
)

func FuzzRakefile(f *testing.F) {
	f.Add("Rake::TestTask.new(:unit) do |t|\n  t.libs << 'test'\n  t.test_files = FileList['test/*.rb'].exclude('test/x.rb')\nend\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, task := range readRakeTasks(text) {
			for _, pattern := range task.patterns {
				if task.name == "" || !strings.HasSuffix(pattern, ".rb") {
					t.Errorf("got %+v", task)
				}
			}
		}
	})
}
