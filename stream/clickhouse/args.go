package clickhouse

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Literal is SQL that holds no unescaped value. Where it is an argument, it stands as it is.
type Literal string

// Time is a moment, rounded down to the microsecond.
func Time(t time.Time) Literal {
	// DateTime64 reaches from 1900 to 2299, and the dates of partitions less far.
	const lastSecond = 1<<32 - 1
	micros := min(max(t.Unix(), 0), lastSecond)*1e6 + int64(t.Nanosecond()/1e3)
	return Literal(fmt.Sprintf("fromUnixTimestamp64Micro(toInt64(%d), 'UTC')", micros))
}

// Set is the right side of IN.
func Set[T ~string](values []T) Literal {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = string(text(string(value)))
	}
	return Literal("[" + strings.Join(literals, ", ") + "]")
}

// text is a string of any bytes. In hexadecimal, none of them can mean anything to a parser.
func text(s string) Literal { return Literal("x'" + hex.EncodeToString([]byte(s)) + "'") }

// SQL puts arguments into a query: the next at each "?", or the Nth at each "$N". They may be
// literals, strings and integers; anything else is a fault of the program.
func SQL(query string, args ...any) Literal {
	var sql strings.Builder
	for next := 0; ; {
		i := strings.IndexAny(query, "?$")
		if i < 0 {
			return Literal(sql.String() + query)
		}
		sql.WriteString(query[:i])
		if query[i] == '$' {
			i++
			next = int(query[i] - '1')
		}
		sql.WriteString(string(literal(args[next])))
		query, next = query[i+1:], next+1
	}
}

func literal(arg any) Literal {
	if sql, ok := arg.(Literal); ok {
		return sql
	}
	switch value := reflect.ValueOf(arg); {
	case value.Kind() == reflect.String:
		return text(value.String())
	case value.CanInt():
		return Literal(strconv.FormatInt(value.Int(), 10))
	case value.CanUint():
		return Literal(strconv.FormatUint(value.Uint(), 10))
	}
	panic(fmt.Sprintf("clickhouse: no literal for a %T", arg))
}

// And joins conditions. None is true.
func And(conditions ...Literal) Literal { return join(conditions, " AND ", "true") }

// Or joins conditions. None is false.
func Or(conditions ...Literal) Literal { return join(conditions, " OR ", "false") }

func join(conditions []Literal, operator, none string) Literal {
	if len(conditions) == 0 {
		return Literal(none)
	}
	terms := make([]string, len(conditions))
	for i, condition := range conditions {
		terms[i] = "(" + string(condition) + ")"
	}
	return Literal("(" + strings.Join(terms, operator) + ")")
}
