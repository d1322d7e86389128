//! The values of properties: of literals, classes, modules and objects that are not known.

use std::rc::Rc;

use super::evaluate::Evaluator;
use super::playwright::is_built_in_fixture;
use super::tree::{Kind, Node};
use super::value::{Arguments, Env, Scoped, Shape, Value, varying};

/// Ends a circle of classes that extend each other.
const MAX_BASES: usize = 16;

impl Evaluator<'_> {
    pub fn access(&self, access: &Node, env: &Env) -> Vec<Value> {
        let Some(object) = access.child(0) else { return Value::unknown() };
        if let (Kind::Super, Some(key)) = (object.kind(), access.key()) {
            let class = object.ancestors().find(|it| it.is(Kind::Class)).map(|class| env.scoped(&class));
            let (base, this) = (class.and_then(|class| self.base(&class)), self.this(&object, env));
            return base.iter().flat_map(|base| self.class_member(base, None, &this[0], key)).collect();
        }
        let objects = self.evaluate(&object, env);
        if let Some(key) = access.key() {
            return objects.iter().flat_map(|object| self.member(object, key)).collect();
        }
        let read = |key: Value| {
            let (varies, key) = (key.varies, key.into_text(access).known());
            let read =
                |object: &Value| key.as_ref().map_or_else(|| self.elements(object), |key| self.member(object, key));
            let values = objects.iter().flat_map(read).collect();
            if varies { varying(values) } else { values }
        };
        self.evaluate_all(access.child(1), env).into_iter().flat_map(read).collect()
    }

    pub fn member(&self, object: &Value, key: &str) -> Vec<Value> {
        let values = self.bounded(|| match &object.shape {
            Shape::Module(module) => self.export(module, key),
            Shape::Collection(list) if list.node.is(Kind::Array) => self.array_member(list, object, key),
            Shape::Collection(literal) => self.literal_member(literal, object, key),
            Shape::Class(class, arguments) => self.class_member(class, arguments.clone(), object, key),
            Shape::Chain(_) if key.parse::<usize>().is_ok() => self.elements(object),
            Shape::Unknown => self.any_member(key),
            _ => Value::unknown(),
        });
        if object.varies && matches!(object.shape, Shape::Collection(_)) { varying(values) } else { values }
    }

    /// Everything in an array or an object.
    pub fn elements(&self, collection: &Value) -> Vec<Value> {
        let element = |entry: Node, env: &Env| match entry.kind() {
            Kind::Spread => self.evaluate_all(entry.child(0), env).iter().flat_map(|it| self.elements(it)).collect(),
            Kind::Property | Kind::Getter => {
                entry.key().map_or_else(Value::unknown, |key| self.member(collection, key))
            }
            _ => self.evaluate(&entry, env),
        };
        varying(self.bounded(|| match &collection.shape {
            Shape::Collection(it) if it.node.child(0).is_some() => {
                it.node.children().flat_map(|entry| element(entry, &it.env)).collect()
            }
            Shape::Chain(_) => vec![collection.clone()],
            _ => Value::unknown(),
        }))
    }

    fn array_member(&self, list: &Scoped, object: &Value, key: &str) -> Vec<Value> {
        match key.parse() {
            Ok(_) if list.node.child_of_kind(Kind::Spread).is_some() => self.elements(object),
            Ok(index) => self.evaluate_all(list.node.child(index), &list.env),
            Err(_) => Value::unknown(),
        }
    }

    fn literal_member(&self, literal: &Scoped, object: &Value, key: &str) -> Vec<Value> {
        for entry in literal.node.children().rev() {
            if entry.is(Kind::Spread) {
                let spread = self.evaluate_all(entry.child(0), &literal.env);
                let mut values: Vec<Value> = spread.iter().flat_map(|inner| self.member(inner, key)).collect();
                values.retain(|value| !matches!(value.shape, Shape::Undefined));
                if !values.is_empty() {
                    return values;
                }
            } else if self.key_of(&entry, &literal.env).as_deref() == Some(key) {
                return self.defined(&entry, &literal.env, Some(Rc::new(object.clone())));
            }
        }
        vec![Shape::Undefined.into()]
    }

    fn key_of(&self, entry: &Node, env: &Env) -> Option<String> {
        let computed = || self.evaluate_all(entry.child(0), env).pop()?.into_text(entry).known();
        entry.key().map(str::to_owned).or_else(computed)
    }

    /// The value of a property, field, method or getter.
    fn defined(&self, definition: &Node, env: &Env, this: Option<Rc<Value>>) -> Vec<Value> {
        let Some(value) = definition.child(1) else { return Vec::new() };
        match (definition.kind(), value.kind()) {
            (Kind::Getter, _) => self.evaluate_all(value.results(), &env.enter(&value, None, this)),
            (_, Kind::Function) => vec![Shape::Function(env.scoped(&value), this).into()],
            _ => self.evaluate(&value, env),
        }
    }

    fn class_member(&self, class: &Scoped, mut arguments: Option<Arguments>, object: &Value, key: &str) -> Vec<Value> {
        let this = Some(Rc::new(object.clone()));
        for class in self.lineage(class) {
            let mut env = class.env.enter(&class.node, None, this.clone());
            let constructor = constructor(&class.node);
            if let Some(constructor) = &constructor {
                env = env.enter(constructor, arguments.clone(), this.clone());
            }
            let value = |definition: &Node| match definition.kind() {
                Kind::Binding => self.bound(definition, &env),
                Kind::Member => self.evaluate_all(definition.assigned(), &env),
                _ => self.defined(definition, &env, this.clone()),
            };
            let values: Vec<Value> = definitions_in(&class.node, key).iter().flat_map(value).collect();
            if !values.is_empty() {
                return values;
            }
            if let Some(constructor) = constructor {
                let call = constructor.subtree().find(|call| call.callee().is_some_and(|it| it.is(Kind::Super)));
                arguments = call.map(|call| env.arguments_of(&call));
            }
        }
        // A base class may use what only its subclasses define.
        self.any_member(key)
    }

    /// A class, then its base classes.
    pub fn lineage(&self, class: &Scoped) -> Vec<Scoped> {
        std::iter::successors(Some(class.clone()), |class| self.base(class)).take(MAX_BASES).collect()
    }

    fn base(&self, class: &Scoped) -> Option<Scoped> {
        let base = class.node.children().find(|child| !matches!(child.kind(), Kind::Binding | Kind::ClassBody))?;
        match self.evaluate(&base, &class.env).pop()?.shape {
            Shape::Class(base, _) => Some(base),
            _ => None,
        }
    }

    /// The locators that any importable object offers under this name. Strings are left out, because a string with
    /// the same name and value may well be unrelated data.
    fn any_member(&self, key: &str) -> Vec<Value> {
        let (mut values, env) = (Vec::new(), Env::default());
        if !is_built_in_fixture(key) {
            for definition in self.importable().iter().flat_map(|it| it.spelling(key)).filter_map(|it| it.parent()) {
                values.extend(match definition.kind() {
                    _ if definition.key() != Some(key) || definition.parent_if(Kind::ObjectPattern).is_some() => {
                        continue;
                    }
                    Kind::Member => self.evaluate_all(definition.assigned(), &env),
                    _ => self.defined(&definition, &env, None),
                });
            }
        }
        values.retain(|value| matches!(value.shape, Shape::Chain(_) | Shape::Function(..) | Shape::Class(..)));
        values.extend(Value::unknown());
        values
    }

    /// What `this` is at a node; never nothing.
    pub fn this(&self, node: &Node, env: &Env) -> Vec<Value> {
        let Some(owner) = this_owner(node) else { return Value::unknown() };
        if let Some(this) = env.frame(&owner).and_then(|frame| frame.this.as_deref()) {
            return vec![this.clone()];
        }
        match holder_of_this(node) {
            Some(class) if class.is(Kind::Class) => {
                let known = env.frame(&class).and_then(|frame| frame.this.as_deref()).cloned();
                vec![known.unwrap_or_else(|| Shape::Class(env.scoped(&class), None).into())]
            }
            Some(literal) => vec![Shape::Collection(env.scoped(&literal)).into()],
            None => Value::unknown(),
        }
    }
}

fn this_owner(node: &Node) -> Option<Node> {
    node.ancestors().find(|outer| matches!(outer.kind(), Kind::Function | Kind::Class))
}

/// The class or object literal that `this` belongs to at a node.
pub fn holder_of_this(node: &Node) -> Option<Node> {
    let owner = this_owner(node)?;
    if owner.is(Kind::Class) {
        return Some(owner);
    }
    let body = owner.parent()?.parent()?;
    if body.is(Kind::Object) { Some(body) } else { body.parent().filter(|_| body.is(Kind::ClassBody)) }
}

pub fn constructor(class: &Node) -> Option<Node> {
    class.child_of_kind(Kind::ClassBody)?.child_of_kind(Kind::Constructor)?.child(1)
}

/// A class's own members, parameter fields and targets of `this.key = ..` under one name.
fn definitions_in(class: &Node, key: &str) -> Vec<Node> {
    let definition = |name: Node| {
        let parent = name.parent()?;
        let is_ours = |node: &Node| holder_of_this(node).as_ref() == Some(class);
        match parent.kind() {
            Kind::FieldParameter if name.is(Kind::Binding) => is_ours(&name).then_some(name),
            _ if parent.key() != Some(key) => None,
            Kind::Field | Kind::Method | Kind::Getter => {
                (name.index() == 0 && parent.parent()?.parent()? == *class).then_some(parent)
            }
            Kind::Member => {
                (parent.child(0)?.is(Kind::This) && parent.assigned().is_some() && is_ours(&name)).then_some(parent)
            }
            _ => None,
        }
    };
    class.module.spelling(key).into_iter().filter_map(definition).collect()
}
