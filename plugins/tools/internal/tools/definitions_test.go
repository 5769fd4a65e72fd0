package tools

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	terminalv1 "github.com/bettershell-go/bettershell/shared/proto/terminal/v1"
	toolsv1 "github.com/bettershell-go/bettershell/shared/proto/tools/v1"
	"github.com/bettershell-go/bettershell/shared/protocol"
)

func listTools(t *testing.T, s *server) *toolsv1.ListToolsResponse {
	t.Helper()
	list, err := s.ListTools(t.Context(), &toolsv1.ListToolsRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// asSent returns the definitions as an MCP host lists them.
func asSent(t *testing.T, list *toolsv1.ListToolsResponse) string {
	t.Helper()
	var tools []map[string]any
	for _, tool := range list.Tools {
		tools = append(tools, map[string]any{"name": tool.Name, "description": tool.Description, "inputSchema": json.RawMessage(tool.SchemaJson)})
	}
	sent, err := json.Marshal(tools)
	if err != nil {
		t.Fatal(err)
	}
	return string(sent)
}

func TestDefinitionsStayUnder9000Bytes(t *testing.T) {
	crowded := &stub{}
	for i := range 200 {
		crowded.profiles = append(crowded.profiles, &terminalv1.Profile{Name: fmt.Sprint("profile-", i), Dialect: terminalv1.Dialect_DIALECT_RAW})
	}
	restricted := fmt.Sprintf(`{"allowBackground": false, "outputBytes": 1048576, "allowedDirectory": "~/%s"}`, strings.Repeat("long/", 200))
	for name, s := range map[string]*server{"default": serve(t, &stub{}, "{}"), "largest": serve(t, crowded, restricted)} {
		size := len(asSent(t, listTools(t, s)))
		t.Logf("%s: %d bytes", name, size)
		if size >= 9000 {
			t.Errorf("the %s definitions are %d bytes", name, size)
		}
	}
}

func TestSchemasKeepToTheSubsetOfDSH(t *testing.T) {
	subset := strings.Fields("type oneOf properties required additionalProperties items enum const description title default examples")
	var check func(path string, schema map[string]any)
	check = func(path string, schema map[string]any) {
		if _, ok := schema["type"].(string); !ok {
			t.Errorf("%s has type %v", path, schema["type"])
		}
		for keyword, value := range schema {
			if _, isBool := value.(bool); !slices.Contains(subset, keyword) || keyword == "additionalProperties" && !isBool {
				t.Errorf("%s has %s: %v", path, keyword, value)
			}
		}
		if items, ok := schema["items"].(map[string]any); ok {
			check(path+"[]", items)
		}
		properties, _ := schema["properties"].(map[string]any)
		for name, property := range properties {
			check(path+"."+name, property.(map[string]any))
		}
	}
	var names []string
	for _, tool := range listTools(t, serve(t, &stub{}, "{}")).Tools {
		var schema map[string]any
		if err := json.Unmarshal(tool.SchemaJson, &schema); err != nil {
			t.Fatal(err)
		}
		check(tool.Name, schema)
		names = append(names, tool.Name)
	}
	if want := []string{"shell_execute", "shell_write", "shell_read", "shell_session"}; !slices.Equal(names, want) {
		t.Errorf("got tools %v, want %v", names, want)
	}
}

func TestDefinitionsStateWhatIsInForce(t *testing.T) {
	terminal := &stub{profiles: []*terminalv1.Profile{{Name: "pwsh7", Dialect: terminalv1.Dialect_DIALECT_POWERSHELL, AllowsSingle: true}}}
	list := listTools(t, serve(t, terminal, `{"waitTimeoutMs": 7001, "backgroundTimeoutMs": 7002, "maxRuntimeMs": 7003, "readWaitMs": 7004,
		"writeTimeoutMs": 705, "outputBytes": 7006, "maxWriteBytes": 7007, "maxSessions": 708, "maxConcurrentJobs": 709, "allowBackground": false}`))
	for name, text := range map[string]string{"definitions": asSent(t, list), "limits": list.Limits, "skill": list.Skill.Content} {
		for _, want := range []string{
			"bash (default), pwsh7 (powershell, single only).", "Background is turned off",
			"7001", "7002", "7003", "7004", "705", "7006", "7007", "708", "709",
		} {
			if !strings.Contains(text, want) {
				t.Errorf("%q is not in the %s", want, name)
			}
		}
	}
	// The default wait is above these ceilings, so it must not be offered.
	if strings.Contains(asSent(t, list)+list.Limits, "30000") {
		t.Error("a default above its ceiling is stated")
	}
}

func TestBadSettingsLeaveTheLastGoodOnes(t *testing.T) {
	s := serve(t, &stub{}, `{"outputBytes": 7006}`)
	_, err := s.Configure(t.Context(), &toolsv1.ConfigureRequest{SettingsJson: []byte(`{"outputBytes": -1}`)})
	if protocol.CodeOf(err) != protocol.ConfigInvalid || !strings.Contains(listTools(t, s).Limits, "7006") {
		t.Errorf("got %v and %s", err, listTools(t, s).Limits)
	}
	_, err = s.Configure(t.Context(), &toolsv1.ConfigureRequest{SettingsJson: []byte(`{"outputBytes": 7007}`)})
	if err != nil || !strings.Contains(listTools(t, s).Limits, "7007") {
		t.Errorf("got %v and %s", err, listTools(t, s).Limits)
	}
}
