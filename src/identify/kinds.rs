//! What sort of thing an element is to a user, and what a call needs it to be.

use super::outline::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Anything that is activated: a button, link, tab or menu item.
    Button,
    TextField,
    Toggle,
    Select,
    FileField,
    Label,
    Heading,
    /// A picture, an icon or an empty box.
    Graphic,
    Text,
    Container,
}

impl Kind {
    pub fn of_role(role: &str) -> Option<Self> {
        Some(match role {
            "button" | "link" | "tab" | "menuitem" | "option" | "treeitem" => Self::Button,
            "textbox" | "searchbox" | "spinbutton" | "slider" => Self::TextField,
            "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio" => Self::Toggle,
            "combobox" | "listbox" => Self::Select,
            "heading" => Self::Heading,
            _ => return None,
        })
    }

    pub fn of_tag(tag: &str, input_type: &str) -> Option<Self> {
        Some(match (tag, input_type) {
            ("input", "checkbox" | "radio") => Self::Toggle,
            ("input", "submit" | "button" | "reset" | "image") | ("a" | "button" | "summary", _) => Self::Button,
            ("input", "file") => Self::FileField,
            ("input" | "textarea", _) => Self::TextField,
            ("select", _) => Self::Select,
            ("label", _) => Self::Label,
            ("h1" | "h2" | "h3" | "h4" | "h5" | "h6", _) => Self::Heading,
            _ => return None,
        })
    }

    pub fn of(node: &Node) -> Option<Self> {
        let is_editable = node.attributes.get("contenteditable").is_some_and(|value| value != "false");
        let by_role = || Self::of_role(&node.role).filter(|_| node.tag != "option");
        if is_editable {
            Some(Self::TextField)
        } else {
            Self::of_tag(&node.tag, node.attribute("type")).or_else(by_role)
        }
    }

    pub fn is_field(self) -> bool {
        matches!(self, Self::TextField | Self::Toggle | Self::Select | Self::FileField)
    }

    pub fn is_control(self) -> bool {
        self == Self::Button || self.is_field()
    }
}

/// What a call needs of its element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Click,
    Fill,
    Check,
    Select,
    Upload,
    /// An assertion or a query: any element will do.
    Look,
}
