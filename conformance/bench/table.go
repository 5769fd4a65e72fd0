//go:build linux

package main

import (
	"fmt"
	"strconv"
	"time"
)

const tableHead = "| Work | BetterShell | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|\n"

// A row is one figure, and what it is compared with.
type row struct {
	work          string
	figure, floor figure
	beside        string // what the floor is; empty without one
	target        target
}

type figure struct {
	value float64
	unit  string
}

func ms(d time.Duration) figure { return figure{d.Seconds() * 1000, "ms"} }
func mib(kib int64) figure      { return figure{float64(kib) / 1024, "MiB"} }

func speed(bytes int64, d time.Duration) figure {
	return figure{float64(bytes) / 1e6 / d.Seconds(), "MB/s"}
}

func (f figure) per(n int) figure { return figure{f.value / float64(n), f.unit} }
func (f figure) String() string   { return threeDigits(f.value) + " " + f.unit }

func threeDigits(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// A target's zero value is none.
type target struct {
	text string
	met  func(row) bool
}

func atMost(limit float64, unit string) target {
	return target{"≤ " + figure{limit, unit}.String(), func(r row) bool { return r.figure.value <= limit }}
}

func atLeast(limit float64, unit string) target {
	return target{"≥ " + figure{limit, unit}.String(), func(r row) bool { return r.figure.value >= limit }}
}

func times(limit float64) target {
	return target{"≤ " + threeDigits(limit) + "×", func(r row) bool { return r.figure.value <= limit*r.floor.value }}
}

func above(limit float64, unit string) target {
	return target{"≤ " + figure{limit, unit}.String() + " more", func(r row) bool { return r.figure.value-r.floor.value <= limit }}
}

func (r row) String() string {
	var beside, ratio, met string
	if r.beside != "" {
		beside, ratio = r.beside+": "+r.floor.String(), threeDigits(r.figure.value/r.floor.value)+"×"
	}
	if r.target.met != nil {
		if met = "**no**"; r.target.met(r) {
			met = "yes"
		}
	}
	return fmt.Sprintf("| %s | %v | %s | %s | %s | %s |", r.work, r.figure, beside, ratio, r.target.text, met)
}
