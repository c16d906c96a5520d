package prices

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// rates are dollars for one token.
type rates struct {
	input, output, cacheRead, cacheWrite, hourCacheWrite float64
}

type model struct {
	rates
	// long applies to a request with more than longFrom tokens of input, unless that is 0.
	long     rates
	longFrom int64
}

// entry is a model as the file has it. Most of its keys are of no use here.
type entry map[string]jsontext.Value

const inputKey, outputKey = "input_cost_per_token", "output_cost_per_token"

var longInputKey = regexp.MustCompile(`^` + inputKey + `(_above_(\d{1,6})k_tokens)$`)

// parse skips models that are not priced by the token, of which LiteLLM's own file has many.
func parse(data []byte) (map[string]model, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var entries map[string]jsontext.Value
	if err := json.Unmarshal(data, &entries, jsontext.AllowDuplicateNames(true)); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(data[:syntax.ByteOffset], []byte("\n")), syntax.Err)
		}
		return nil, errors.New("want a JSON object with a key for each model")
	}
	models := map[string]model{}
	for name, value := range entries {
		var e entry
		if json.Unmarshal(value, &e, jsontext.AllowDuplicateNames(true)) != nil || name == "sample_spec" || !e.has(inputKey) || !e.has(outputKey) {
			continue
		}
		m, err := e.model()
		if err != nil {
			return nil, fmt.Errorf("model %q: %w", name, err)
		}
		models[strings.ToLower(name)] = m
	}
	if len(models) == 0 {
		return nil, fmt.Errorf("no model has both %s and %s", inputKey, outputKey)
	}
	return models, nil
}

func (e entry) has(key string) bool { return e[key] != nil && e[key].Kind() != 'n' }

func (e entry) model() (m model, err error) {
	if m.rates, err = e.rates(""); err != nil {
		return m, err
	}
	for key := range e {
		if match := longInputKey.FindStringSubmatch(key); match != nil {
			thousands, _ := strconv.ParseInt(match[2], 10, 64) // the pattern admits only digits
			if from := thousands * 1000; m.longFrom == 0 || from < m.longFrom {
				m.longFrom = from
				m.long, err = e.rates(match[1])
			}
		}
	}
	return m, err
}

// rates reads the keys that end in suffix, and where one is missing, the key without it.
func (e entry) rates(suffix string) (r rates, err error) {
	price := func(key string, otherwise float64) float64 {
		if e.has(key + suffix) {
			key += suffix
		} else if !e.has(key) {
			return otherwise
		}
		dollars, bad := strconv.ParseFloat(strings.Trim(string(e[key]), `"`), 64)
		if bad != nil || !(dollars >= 0 && dollars <= 1e6) {
			err = fmt.Errorf("%s is %.40s: want the dollars for one token, such as 3e-06", key, e[key])
		}
		return dollars
	}
	r.input, r.output = price(inputKey, 0), price(outputKey, 0)
	r.cacheRead = price("cache_read_input_token_cost", r.input)
	r.cacheWrite = price("cache_creation_input_token_cost", r.input)
	r.hourCacheWrite = price("cache_creation_input_token_cost_above_1hr", 2*r.input)
	return r, err
}
