package conventions

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const (
	// MaxListBytes bounds the list of skills, which is sent with every request.
	MaxListBytes = 8000
	// A description is cut to mostDescription characters, which is the format's own limit. To fit the list it is cut further, down to leastDescription.
	mostDescription  = 1024
	leastDescription = 64
	shortestEntry    = len("\n- a (.agents/skills/a/SKILL.md): a")
)

// SkillFolders lists where a project keeps its Agent Skills, each in a folder with a SKILL.md.
func SkillFolders() []string { return []string{".agents/skills", ".claude/skills"} }

// Skill is one that a model may load.
type Skill struct{ Name, Description, Path string }

// Skills returns the skills of the folders. Of two with the same name, the first counts, also if it is kept from the model.
func (r *Reader) Skills(folders []string) (skills []Skill) {
	firsts := map[string]File{}
	for _, name := range r.skillFiles(folders) {
		_, text, err := r.load(name)
		if err != nil {
			r.leaveOut(name, err)
			continue
		}
		fields, body := frontMatter(text)
		skill := Skill{
			Name:        shorten(cmp.Or(fields["name"], path.Base(path.Dir(name))), leastDescription),
			Description: cmp.Or(fields["description"], firstParagraph(body)),
			Path:        name,
		}
		first, shadowed := firsts[skill.Name]
		switch {
		case shadowed && first.Text == text: // a link or a copy
		case shadowed:
			r.leaveOut(name, fmt.Errorf("%s is also named %q, and comes first; rename one of them", first.Path, skill.Name))
		case isTrue(fields["disable-model-invocation"]): // its author keeps it for people to start
			firsts[skill.Name] = File{name, text}
		case skill.Description == "":
			r.leaveOut(name, errors.New("it has no description; add one between two lines of --- at its top"))
		default:
			firsts[skill.Name] = File{name, text}
			skills = append(skills, skill)
		}
	}
	return skills
}

// skillFiles also finds the skills that are grouped in a folder.
func (r *Reader) skillFiles(folders []string) (names []string) {
	const file = "[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"
	for _, folder := range folders {
		for _, skills := range SkillFolders() {
			direct := r.glob(folder, skills+"/*/"+file)
			grouped := slices.DeleteFunc(r.glob(folder, skills+"/*/*/"+file), func(name string) bool {
				return slices.ContainsFunc(direct, func(outer string) bool { return path.Dir(outer) == path.Dir(path.Dir(name)) })
			})
			names = slices.Concat(names, direct, grouped)
		}
	}
	return names
}

// frontMatter returns the single values at the top of a Markdown text, each on one line, and the text after them.
func frontMatter(text string) (fields map[string]string, body string) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	isRule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := slices.IndexFunc(lines[1:], isRule) + 1
	if !isRule(lines[0]) || end == 0 {
		return nil, text
	}
	body = strings.Join(lines[end+1:], "\n")
	var nodes map[string]yaml.Node
	if yaml.Unmarshal([]byte(strings.Join(lines[1:end], "\n")), &nodes) != nil {
		return looseFields(lines[1:end]), body
	}
	fields = map[string]string{}
	for key, node := range nodes {
		fields[key] = oneLine(node.Value)
	}
	return fields, body
}

// looseFields reads front matter that is not quite YAML, as a description with a colon in it and no quotes is.
// Each field is read by itself, so that a fault in one does not change the meaning of another.
func looseFields(lines []string) map[string]string {
	values := map[string]string{}
	var key string
	for _, line := range lines {
		if match := fieldStart.FindStringSubmatch(line); match != nil {
			key = match[1]
			values[key] = line[len(match[0]):]
		} else if !strings.HasPrefix(line, "#") {
			values[key] += "\n" + line
		}
	}
	for key, value := range values {
		values[key] = looseValue(value)
	}
	return values
}

var (
	fieldStart = regexp.MustCompile(`^["']?([\w.-]+)["']?[ \t]*:`)
	// blockHeader matches the mark that begins a value of several lines.
	blockHeader = regexp.MustCompile(`^\s*[>|][-+]?[ \t]*\n`)
)

// looseValue reads what follows a field's colon as YAML, or else as it stands.
func looseValue(text string) string {
	var nodes map[string]yaml.Node
	if yaml.Unmarshal([]byte("value: "+text), &nodes) == nil && len(nodes) == 1 && nodes["value"].Kind == yaml.ScalarNode {
		return oneLine(nodes["value"].Value)
	}
	return oneLine(blockHeader.ReplaceAllString(text, ""))
}

// isTrue reads a switch by its first word, so that no remark after it turns it off.
func isTrue(value string) bool {
	word, _, _ := strings.Cut(strings.ReplaceAll(value, "#", " "), " ")
	return slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(strings.Trim(word, `"'`)))
}

func firstParagraph(body string) string {
	for paragraph := range strings.SplitSeq(body, "\n\n") {
		if text := oneLine(paragraph); text != "" && !strings.HasPrefix(text, "#") {
			return text
		}
	}
	return ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func shorten(text string, most int) string {
	start := []rune(text[:min(len(text), (most+1)*utf8.UTFMax)])
	if len(start) > most {
		return string(start[:most-1]) + "…"
	}
	return text
}

// ListSkills writes the skills for a model, in at most limit bytes. It shortens the descriptions before it leaves any skill out.
func ListSkills(skills []Skill, limit int) (list string, listed int) {
	most := mostDescription
	for listed = min(len(skills), limit/shortestEntry); listed > 0; {
		list = renderSkills(skills[:listed], most, len(skills)-listed)
		switch {
		case len(list) <= limit:
			return list, listed
		case most > leastDescription:
			most = max(most*9/10, leastDescription)
		default:
			listed--
		}
	}
	return "", 0
}

func renderSkills(skills []Skill, mostCharacters, unlisted int) string {
	var text strings.Builder
	text.WriteString("The project's skills. When one fits the work, read its file first and follow it. Paths in it start from its own folder.")
	for _, s := range skills {
		fmt.Fprintf(&text, "\n- %s (%s): %s", s.Name, s.Path, shorten(s.Description, mostCharacters))
	}
	if unlisted > 0 {
		fmt.Fprintf(&text, "\n[%d more are in the same folders.]", unlisted)
	}
	return text.String()
}
