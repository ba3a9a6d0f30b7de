package config

import "github.com/tenon/tenon/internal/config/naming"

// Agents is naming.Agents.
func Agents() []string { return naming.Agents() }

// MCPLabel is naming.MCPLabel.
func MCPLabel(server string) string { return naming.MCPLabel(server) }

// MCPKey is naming.MCPKey.
func MCPKey(name string) string { return naming.MCPKey(name) }
