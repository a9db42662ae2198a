package declared

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
)

// maxNodes bounds a condition. With no loops and no functions, that bounds its cost too.
const maxNodes = 100

// condition is an expression of expr-lang.org, whose names are paths in the body.
type condition struct {
	program *vm.Program
	paths   []jsonpass.Path
}

func parseCondition(text string) (*condition, error) {
	binder := &binder{places: map[ast.Node]int{}}
	program, err := expr.Compile(text, expr.DisableAllBuiltins(), expr.MaxNodes(maxNodes), expr.Patch(binder), expr.AsBool())
	if located, ok := errors.AsType[*file.Error](err); ok { // Its own text takes three lines.
		err = fmt.Errorf("%s, at column %d", located.Message, located.Column+1)
	}
	if err = cmp.Or(binder.refusal, err); err != nil {
		return nil, fmt.Errorf(`%w; write a condition such as data.kind == "sale" && data.amount > 0`, err)
	}
	return &condition{program, binder.paths}, nil
}

// holds is false where values cannot be compared, as a number and one that is absent cannot.
func (c *condition) holds(body jsonpass.Value) bool {
	values := make([]any, len(c.paths))
	for i, path := range c.paths {
		values[i] = scalar(body.At(path))
	}
	result, err := expr.Run(c.program, values)
	return err == nil && result == true
}

// scalar is nil for an object or an array, as it would be in a minimal copy.
func scalar(v jsonpass.Value) any {
	if v.IsNull() || v.IsObject() || v.IsArray() {
		return nil
	}
	switch first := v.Raw()[0]; first {
	case '"':
		return v.Text()
	case 't', 'f':
		return first == 't'
	}
	number, _ := strconv.ParseFloat(v.Text(), 64) // It is infinite if it is too large.
	return number
}

// binder has each path in an expression read from a list of values instead. It sees a node after its children.
type binder struct {
	paths   []jsonpass.Path
	places  map[ast.Node]int
	refusal error
}

var (
	logical     = []string{"&&", "||", "and", "or", "!", "not"}
	comparisons = []string{"==", "!=", "<", "<=", ">", ">=", "in", "startsWith", "endsWith", "contains", "??", "-"}
)

func (b *binder) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.NilNode, *ast.BoolNode, *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.ArrayNode:
	case *ast.IdentifierNode:
		if n.Value == "null" {
			*node = new(ast.NilNode)
			return
		}
		*node = &ast.MemberNode{Node: &ast.IdentifierNode{Value: "$env"}, Property: &ast.IntegerNode{Value: len(b.paths)}}
		b.places[*node], b.paths = len(b.paths), append(b.paths, jsonpass.Path{n.Value})
	case *ast.MemberNode:
		b.extend(node, n)
	case *ast.UnaryNode:
		b.operator(n.Operator, &n.Node)
	case *ast.BinaryNode:
		b.operator(n.Operator, &n.Left, &n.Right)
	default:
		b.refusal = errors.New("may have only paths, values, comparisons, and the operators &&, || and ! between them")
	}
}

// extend adds a step to the path that a member is of.
func (b *binder) extend(node *ast.Node, member *ast.MemberNode) {
	var step string
	switch property := member.Property.(type) {
	case *ast.StringNode:
		step = property.Value
	case *ast.IntegerNode:
		step = strconv.Itoa(property.Value)
	}
	steps, err := jsonpass.ParsePath(step)
	place, isPath := b.places[member.Node]
	if err != nil || !isPath {
		b.refusal = errors.New(`has something other than a name or an index in a path; write data.items[0]["odd-name"]`)
		return
	}
	b.paths[place], *node = append(b.paths[place], steps...), member.Node
}

// operator also has a path that stands for a truth value count as false unless it is true.
func (b *binder) operator(name string, operands ...*ast.Node) {
	if !slices.Contains(logical, name) {
		if !slices.Contains(comparisons, name) {
			b.refusal = fmt.Errorf("cannot use %s", name)
		}
		return
	}
	for _, operand := range operands {
		if _, isPath := b.places[*operand]; isPath {
			*operand = &ast.BinaryNode{Operator: "==", Left: *operand, Right: &ast.BoolNode{Value: true}}
		}
	}
}
