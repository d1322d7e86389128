//! What an expression may evaluate to.

use std::rc::Rc;
use std::sync::Arc;

use super::text::{Form, Text};
use super::tree::{Module, Node};

#[derive(Clone)]
pub struct Value {
    pub shape: Shape,
    /// Whether it came through a parameter, a loop or a choice.
    pub varies: bool,
}

#[derive(Clone)]
pub enum Shape {
    /// Anything, a page included.
    Unknown,
    Undefined,
    Text(Text),
    /// A number, a boolean or a regular expression.
    Literal(Node),
    /// The calls that build a locator, first to last.
    Chain(Vec<Scoped>),
    /// An object or array literal.
    Collection(Scoped),
    /// A function, with the object it was read from.
    Function(Scoped, Option<Rc<Value>>),
    /// A class, or an instance of it with its constructor's arguments where they are known.
    Class(Scoped, Option<Arguments>),
    Module(Arc<Module>),
}

impl From<Shape> for Value {
    fn from(shape: Shape) -> Self {
        Self { shape, varies: false }
    }
}

impl Value {
    pub fn unknown() -> Vec<Self> {
        vec![Self { shape: Shape::Unknown, varies: true }]
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown)
    }

    /// As it reads inside a string. `expression` is what evaluated to it.
    pub fn into_text(self, expression: &Node) -> Text {
        match self.shape {
            Shape::Text(text) => Text { varies: text.varies || self.varies, ..text },
            Shape::Literal(node) => Text { form: Form::Hole(Some(node.word().to_owned())), node, varies: self.varies },
            _ => Text::hole(expression, None),
        }
    }
}

pub fn varying(mut values: Vec<Value>) -> Vec<Value> {
    values.iter_mut().for_each(|value| value.varies = true);
    values
}

/// A node, with the calls that were under way when it was reached.
#[derive(Clone)]
pub struct Scoped {
    pub node: Node,
    pub env: Env,
}

pub type Arguments = Rc<[Scoped]>;

/// The calls under way, innermost first.
#[derive(Clone, Default)]
pub struct Env(Option<Rc<Frame>>);

pub struct Frame {
    /// A function, or a class for its fields.
    owner: Node,
    pub arguments: Option<Arguments>,
    pub this: Option<Rc<Value>>,
    outer: Env,
}

impl Env {
    pub fn enter(&self, owner: &Node, arguments: Option<Arguments>, this: Option<Rc<Value>>) -> Self {
        Self(Some(Rc::new(Frame { owner: owner.clone(), arguments, this, outer: self.clone() })))
    }

    pub fn frame(&self, owner: &Node) -> Option<&Frame> {
        std::iter::successors(self.0.as_deref(), |frame| frame.outer.0.as_deref()).find(|frame| frame.owner == *owner)
    }

    pub fn scoped(&self, node: &Node) -> Scoped {
        Scoped { node: node.clone(), env: self.clone() }
    }

    pub fn arguments_of(&self, call: &Node) -> Arguments {
        call.arguments().iter().map(|argument| self.scoped(argument)).collect()
    }
}
