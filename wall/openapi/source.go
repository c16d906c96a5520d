package openapi

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
)

// member is a field of a type, or with no field the type itself.
type member struct{ typeName, field string }

// source is what only the Go source says of the types.
type source struct {
	comments map[member]string
	// constants holds the values of each named string type.
	constants map[string][]any
}

func readSource(dir string) (source, error) {
	s := source{comments: map[member]string{}, constants: map[string][]any{}}
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return s, err
	}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return s, err
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok {
				s.add(decl)
			}
		}
	}
	return s, nil
}

func (s source) add(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			s.comments[member{spec.Name.Name, ""}] = oneLine(decl.Doc)
			if fields, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						s.comments[member{spec.Name.Name, name.Name}] = oneLine(field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			s.addConstant(spec)
		}
	}
}

func (s source) addConstant(spec *ast.ValueSpec) {
	typeName, named := spec.Type.(*ast.Ident)
	if !named || len(spec.Values) != 1 {
		return
	}
	if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
		if value, err := strconv.Unquote(literal.Value); err == nil {
			s.constants[typeName.Name] = append(s.constants[typeName.Name], value)
		}
	}
}

func oneLine(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}
