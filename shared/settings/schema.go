package settings

// Schema returns a JSON Schema of the settings, for a host to build its own
// from. It uses only type, properties, additionalProperties (the schema of a
// map's values), items, enum, minimum, maximum, default and description, and
// two keywords of its own: x-order lists an object's keys as the docs do, and
// x-environment names the variable that also sets a key.
//
// A host must pass on only the keys that its user set, never these defaults,
// which would mask the environment.
func Schema() []byte {
	return mustMarshal(objectShape(new(Settings).definitions()))
}

// A shape is the JSON Schema of one value.
type shape struct {
	Type                 string           `json:"type"`
	Description          string           `json:"description,omitempty"`
	Default              any              `json:"default,omitempty"`
	Minimum              *int64           `json:"minimum,omitempty"`
	Maximum              *int64           `json:"maximum,omitempty"`
	Enum                 []string         `json:"enum,omitempty"`
	Items                *shape           `json:"items,omitempty"`
	Properties           map[string]shape `json:"properties,omitempty"`
	AdditionalProperties *shape           `json:"additionalProperties,omitempty"`
	Order                []string         `json:"x-order,omitempty"`
	Environment          string           `json:"x-environment,omitempty"`
}

func objectShape(definitions []definition) shape {
	object := shape{Type: "object", Properties: map[string]shape{}}
	for _, d := range definitions {
		d.Description, d.Environment = d.description, d.variable
		object.Properties[d.name] = d.shape
		object.Order = append(object.Order, d.name)
	}
	return object
}
