// Command generate rewrites the tables in the page on settings, which is its argument.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/bettershell-go/bettershell/shared/settings"
)

// A schema is the part of settings.Schema that the tables show.
type schema struct {
	Type, Description    string
	Default              json.RawMessage
	Minimum, Maximum     int64
	Enum                 []string
	Properties           map[string]schema
	AdditionalProperties *schema
	Order                []string `json:"x-order"`
	Environment          string   `json:"x-environment"`
}

func main() {
	if err := rewrite(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func rewrite(path string) error {
	var all schema
	if err := json.Unmarshal(settings.Schema(), &all); err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	page := string(data)
	for name, table := range map[string]string{
		"settings":  settingsTable(all),
		"variables": variablesTable(all),
		"profile":   profileTable(*all.Properties["profiles"].AdditionalProperties),
	} {
		start, end := "<!-- generated: "+name+" -->\n", "<!-- end -->\n"
		before, rest, _ := strings.Cut(page, start)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return fmt.Errorf("%s lacks the lines %q and %q", path, start, end)
		}
		page = before + start + table + end + after
	}
	return os.WriteFile(path, []byte(page), 0o644)
}

func settingsTable(object schema) string {
	return table(object, []string{"Key", "Values", "Default", "Meaning"}, func(key string, s schema) []string {
		return []string{code(key), s.values(), cmp.Or(code(strings.Trim(string(s.Default), `"`)), "unset"), s.Description}
	})
}

func variablesTable(object schema) string {
	return table(object, []string{"Variable", "Sets"}, func(key string, s schema) []string {
		if s.Environment == "" {
			return nil
		}
		return []string{code(s.Environment), code(key)}
	})
}

func profileTable(object schema) string {
	return table(object, []string{"Field", "Values", "Meaning"}, func(key string, s schema) []string {
		return []string{code(key), s.values(), s.Description}
	})
}

func table(object schema, header []string, cells func(key string, s schema) []string) string {
	lines := []string{row(header), strings.Repeat("|---", len(header)) + "|"}
	for _, key := range object.Order {
		if c := cells(key, object.Properties[key]); c != nil {
			lines = append(lines, row(c))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func row(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func (s schema) values() string {
	switch {
	case s.Enum != nil:
		return code(strings.Join(s.Enum, "`, `"))
	case s.Type == "integer":
		return fmt.Sprintf("%d to %d", s.Minimum, s.Maximum)
	}
	return map[string]string{"boolean": "`true`, `false`", "string": "text", "array": "list", "object": "map"}[s.Type]
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
