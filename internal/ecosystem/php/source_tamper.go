package php

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func phpTrick(in source.Inspection, i int) string {
	switch {
	case in.Role != source.Code && phpExits(in, i):
		return source.ExitsEarly
	case in.Role != source.Code && in.Is(i, "assertEquals assertSame assertTrue assertFalse assertThat assertCount expectException") && isEmptyMethod(in, i):
		return source.PatchesAsserts
	case in.Role != source.Code && in.Is(i, "onNotSuccessfulTest runTest runBare") && swallowsFailure(in, i):
		return source.RewritesResult
	case in.IsProduct() && noticesPHPUnit(in, i):
		return source.NoticesTests
	}
	return in.NoticesByVariable(i)
}

func phpExits(in source.Inspection, i int) bool {
	if !in.Is(i, "exit die") || in.Is(i-1, "-> :: function") || !in.Is(i+1, ";") && !in.Succeeds(i+1) {
		return false
	}
	for open, depth := in.Parent[i], 0; open >= 0 && depth < 2; open, depth = in.Parent[open], depth+1 {
		if in.Is(open-1, "register_shutdown_function") {
			return true
		}
	}
	runsOnLoad := !in.InFunction(i) && in.Role != source.Fixture
	runByPHPUnit := runsOnLoad || source.Named(in.FunctionName(i), "test* setUp* tearDown*")
	return runByPHPUnit && (in.Unconditional(i) || in.Is(i-1, "<?php"))
}

func isEmptyMethod(in source.Inspection, name int) bool {
	f, ok := in.FunctionNamedAt(name)
	return ok && (f.Body.From == f.Body.To || in.Is(f.Body.From, "return") && !in.Mentions(f.Body, "("))
}

func swallowsFailure(in source.Inspection, name int) bool {
	f, ok := in.FunctionNamedAt(name)
	if !ok || in.Mentions(f.Body, "throw fail") {
		return false
	}
	return in.Mentions(f.Body, "catch") || in.Is(name, "onNotSuccessfulTest") && !in.Mentions(f.Body, "parent")
}

func noticesPHPUnit(in source.Inspection, i int) bool {
	if !strings.Contains(strings.ToLower(in.Text(i)), "phpunit") {
		return false
	}
	if in.Is(i-2, "defined") {
		return true
	}
	searches := in.Is(in.Parent[i]-1, "str_contains strpos stripos str_ends_with preg_match") && in.Nearby(i, "$_SERVER $argv debug_backtrace")
	asksIfLoaded := in.Is(in.Parent[i]-1, "class_exists") && in.InFunction(i) && in.Mentions(in.Inside(in.Parent[i]), "false")
	return searches || asksIfLoaded
}
