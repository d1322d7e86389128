//! Parses JavaScript, TypeScript and JSON into a [`Module`]. The parser's types stay in this file.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use oxc_allocator::{Allocator, ArenaVec};
use oxc_ast::AstKind;
use oxc_ast::ast::{
    AssignmentOperator, BinaryOperator, Decorator, Expression, MethodDefinitionKind, PropertyKind,
    TSExternalModuleReference,
};
use oxc_ast_visit::VisitJs;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{Scoping, SemanticBuilder, SymbolId};
use oxc_span::{GetSpan, SourceType};
use rustc_hash::FxHashMap;

use super::tree::{Entry, Kind, Module};

/// Larger files are bundles or data, not tests.
const MAX_BYTES: usize = 2 << 20;
/// What reads a [`Module`] recurses on its depth. Only generated code, such as a very long sum, goes deeper.
const MAX_DEPTH: usize = 500;
/// The parser recurses without a limit of its own, so its stack grows with the text. Only what it uses takes memory.
const STACK_PER_BYTE: usize = 8 << 10;
const STACK_BYTES: RangeInclusive<usize> = 2 << 20..=512 << 20;

pub fn is_script(file: &str) -> bool {
    SourceType::from_path(file).is_ok()
}

pub fn is_json(file: &str) -> bool {
    file.ends_with(".json")
}

pub fn parse(file: &str, text: Arc<str>) -> Result<Arc<Module>> {
    ensure!(text.len() <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    let lower = || {
        let allocator = Allocator::default();
        if is_json(file) { json(&allocator, &text) } else { script(&allocator, file, &text) }
    };
    let stack = text.len().saturating_mul(STACK_PER_BYTE).clamp(*STACK_BYTES.start(), *STACK_BYTES.end());
    let entries = std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, lower)?;
        parser.join().map_err(|_| anyhow!("the parser failed on it"))?
    })?;
    Ok(Module::new(file, text, entries))
}

fn script(allocator: &Allocator, file: &str, text: &str) -> Result<Vec<Entry>> {
    let language = SourceType::from_path(file).map_err(|_| anyhow!("it is neither JavaScript nor TypeScript"))?;
    let language = language.with_jsx(language.is_javascript());
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, text, language).with_options(options).parse();
    if let Some(error) = parsed.diagnostics.errors().next() {
        bail!("{error}");
    }
    let semantic = SemanticBuilder::new().build(&parsed.program).semantic;
    let mut lowering = Lowering { scoping: Some(semantic.scoping()), ..Lowering::default() };
    lowering.visit_program(&parsed.program);
    lowering.finish()
}

/// A JSON file reads as `export default VALUE`.
fn json(allocator: &Allocator, text: &str) -> Result<Vec<Entry>> {
    serde_json::from_str::<serde::de::IgnoredAny>(text.trim_start_matches('\u{feff}'))?;
    let value = Parser::new(allocator, text, SourceType::mjs()).parse_expression();
    let mut lowering = Lowering::default();
    lowering.open(Kind::Program, String::new(), 0..text.len());
    lowering.open(Kind::ExportDefault, String::new(), 0..text.len());
    lowering.visit_expression(&value.map_err(|_| anyhow!("it is not JSON"))?);
    lowering.finish()
}

#[derive(Default)]
struct Lowering<'s> {
    scoping: Option<&'s Scoping>,
    entries: Vec<Entry>,
    open: Vec<usize>,
    bindings: FxHashMap<SymbolId, usize>,
    references: Vec<(usize, SymbolId)>,
    decorators: Vec<usize>,
    is_too_deep: bool,
}

impl Lowering<'_> {
    fn open(&mut self, kind: Kind, word: String, span: Range<usize>) {
        let (id, parent) = (self.entries.len(), self.open.last().copied());
        if let Some(parent) = parent {
            self.entries[parent].children.push(id);
        }
        self.entries.push(Entry { kind, word: word.into(), span, parent, children: Vec::new(), binding: None });
        self.open.push(id);
        self.is_too_deep |= self.open.len() > MAX_DEPTH;
    }

    fn finish(mut self) -> Result<Vec<Entry>> {
        ensure!(!self.is_too_deep, "it is nested more than {MAX_DEPTH} deep");
        for (reference, symbol) in self.references {
            self.entries[reference].binding = self.bindings.get(&symbol).copied();
        }
        // A decorator keeps its parent but is no child of it, so that children have fixed positions.
        for decorator in self.decorators {
            if let Some(parent) = self.entries[decorator].parent {
                self.entries[parent].children.retain(|child| *child != decorator);
            }
        }
        Ok(self.entries)
    }
}

impl<'a> VisitJs<'a> for Lowering<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let id = self.entries.len();
        match node {
            AstKind::BindingIdentifier(binding) => {
                // The last of a function's overloads has the body.
                self.bindings.extend(binding.symbol_id.get().map(|symbol| (symbol, id)));
            }
            AstKind::IdentifierReference(reference) => {
                let resolved = self.scoping.zip(reference.reference_id.get());
                let symbol = resolved.and_then(|(scoping, reference)| scoping.get_reference(reference).symbol_id());
                self.references.extend(symbol.map(|symbol| (id, symbol)));
            }
            _ => {}
        }
        let ((kind, word), span) = (classify(node), node.span());
        self.open(kind, word, span.start as usize..span.end as usize);
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        if let (Some(id), AstKind::TemplateLiteral(_)) = (self.open.pop(), node) {
            // The visitor gives all fragments first.
            let children = &mut self.entries[id].children;
            let expressions = children.split_off(children.len().div_ceil(2));
            *children = itertools::interleave(std::mem::take(children), expressions).collect();
        }
    }

    fn visit_decorators(&mut self, decorators: &ArenaVec<'a, Decorator<'a>>) {
        for decorator in decorators {
            self.decorators.push(self.entries.len());
            self.visit_decorator(decorator);
        }
    }

    fn visit_ts_external_module_reference(&mut self, reference: &TSExternalModuleReference<'a>) {
        let span = reference.span;
        self.open(Kind::Require, reference.expression.value.to_string(), span.start as usize..span.end as usize);
        self.open.pop();
    }
}

fn classify(node: AstKind) -> (Kind, String) {
    use AstKind as A;
    let specifier = |expression: Option<&Expression>| match expression {
        Some(Expression::StringLiteral(literal)) => literal.value.to_string(),
        _ => String::new(),
    };
    match node {
        A::IdentifierName(it) => (Kind::Name, it.name.to_string()),
        A::PrivateIdentifier(it) => (Kind::Name, format!("#{}", it.name)),
        A::IdentifierReference(it) => (Kind::Reference, it.name.to_string()),
        A::BindingIdentifier(it) => (Kind::Binding, it.name.to_string()),
        A::StringLiteral(it) => (Kind::String, it.value.to_string()),
        A::NumericLiteral(it) => (Kind::Number, it.value.to_string()),
        A::BooleanLiteral(it) => (Kind::Boolean, it.value.to_string()),
        A::RegExpLiteral(it) => (Kind::Regex, it.regex.to_string()),
        A::TemplateElement(it) => (Kind::Fragment, it.value.cooked.unwrap_or(it.value.raw).to_string()),
        A::CallExpression(it) if it.callee.is_specific_id("require") => {
            (Kind::Require, specifier(it.arguments.first().and_then(|argument| argument.as_expression())))
        }
        A::ImportExpression(it) => (Kind::Require, specifier(Some(&it.source))),
        A::ImportDeclaration(it) => (Kind::Import, it.source.value.to_string()),
        A::ImportSpecifier(it) => (Kind::ImportName, it.imported.name().to_string()),
        A::ImportDefaultSpecifier(_) => (Kind::ImportName, "default".to_owned()),
        A::ImportNamespaceSpecifier(_) => (Kind::ImportName, "*".to_owned()),
        A::ExportFromDeclaration(it) => (Kind::ExportFrom, it.source.value.to_string()),
        A::ExportAllDeclaration(it) => (Kind::ExportAll, it.source.value.to_string()),
        A::BinaryExpression(it) if it.operator == BinaryOperator::Addition => (Kind::Plus, String::new()),
        A::BinaryExpression(it) => (Kind::Other, it.operator.as_str().to_owned()),
        A::UnaryExpression(it) => (Kind::Other, it.operator.as_str().to_owned()),
        A::UpdateExpression(it) => (Kind::Other, it.operator.as_str().to_owned()),
        A::LogicalExpression(it) => (Kind::Logical, it.operator.as_str().to_owned()),
        A::AssignmentExpression(it) if it.operator == AssignmentOperator::Assign || it.operator.is_logical() => {
            (Kind::Assignment, String::new())
        }
        A::AssignmentExpression(it) => (Kind::Assignment, it.operator.as_str().to_owned()),
        _ => match wordless_kind(node) {
            Kind::Other => (Kind::Other, format!("{:?}", node.ty())),
            kind => (kind, String::new()),
        },
    }
}

fn wordless_kind(node: AstKind) -> Kind {
    use AstKind as A;
    match node {
        A::Program(_) => Kind::Program,
        A::ThisExpression(_) => Kind::This,
        A::Super(_) => Kind::Super,
        A::NullLiteral(_) => Kind::Null,
        A::TemplateLiteral(_) => Kind::Template,
        A::ArrayExpression(_) => Kind::Array,
        A::ObjectExpression(_) | A::TSEnumBody(_) => Kind::Object,
        A::ArrayPattern(_) => Kind::ArrayPattern,
        A::ObjectPattern(_) => Kind::ObjectPattern,
        A::ObjectProperty(it) if it.kind == PropertyKind::Get => Kind::Getter,
        A::ObjectProperty(_) | A::BindingProperty(_) | A::TSEnumMember(_) => Kind::Property,
        A::SpreadElement(_) | A::BindingRestElement(_) => Kind::Spread,
        A::StaticMemberExpression(_) | A::ComputedMemberExpression(_) | A::PrivateFieldExpression(_) => Kind::Member,
        A::CallExpression(_) => Kind::Call,
        A::NewExpression(_) => Kind::New,
        A::ParenthesizedExpression(_)
        | A::ChainExpression(_)
        | A::TSAsExpression(_)
        | A::TSSatisfiesExpression(_)
        | A::TSTypeAssertion(_)
        | A::TSNonNullExpression(_)
        | A::TSInstantiationExpression(_) => Kind::Wrapper,
        A::AwaitExpression(_) => Kind::Await,
        A::ConditionalExpression(_) => Kind::Conditional,
        A::VariableDeclarator(_)
        | A::AssignmentPattern(_)
        | A::TSEnumDeclaration(_)
        | A::TSImportEqualsDeclaration(_) => Kind::Declarator,
        A::FormalParameter(it) if it.has_modifier() => Kind::FieldParameter,
        A::FormalParameter(_) => Kind::Parameter,
        A::FormalParameters(_) => Kind::Parameters,
        A::Function(_) => Kind::Function,
        A::ArrowFunctionExpression(_) => Kind::Arrow,
        A::Class(_) => Kind::Class,
        A::ClassBody(_) => Kind::ClassBody,
        A::PropertyDefinition(_) | A::AccessorProperty(_) => Kind::Field,
        A::MethodDefinition(it) if it.value.body.is_some() => match it.kind {
            MethodDefinitionKind::Constructor => Kind::Constructor,
            MethodDefinitionKind::Get => Kind::Getter,
            MethodDefinitionKind::Method | MethodDefinitionKind::Set => Kind::Method,
        },
        A::BlockStatement(_) | A::FunctionBody(_) => Kind::Block,
        A::ExpressionStatement(_) => Kind::Statement,
        A::ReturnStatement(_) => Kind::Return,
        A::ThrowStatement(_) => Kind::Throw,
        A::IfStatement(_) | A::SwitchStatement(_) => Kind::If,
        A::ForStatement(_) | A::ForInStatement(_) | A::WhileStatement(_) | A::DoWhileStatement(_) => Kind::Loop,
        A::ForOfStatement(_) => Kind::ForOf,
        A::TryStatement(_) => Kind::Try,
        A::CatchClause(_) => Kind::Catch,
        A::ExportDeclaration(_) => Kind::Export,
        A::ExportDefaultDeclaration(_) | A::TSExportAssignment(_) => Kind::ExportDefault,
        A::ExportSpecifier(_) => Kind::ExportName,
        _ => Kind::Other,
    }
}
