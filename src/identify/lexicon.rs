//! What is known about the words of user interfaces in general. Words of other languages are compared as they are,
//! apart from the commonest opposites.

/// Two words that name one thing.
pub const COMPOUNDS: &str = "log in,log on,log out,log off,sign in,sign on,sign out,sign off,sign up,check out,check box,\
    full screen,drop down,side bar,nav bar,tool bar,user name,e mail,wish list,pop up,set up,first name,last name";

/// Words that stand in for one another. The first names the meaning.
pub const SYNONYMS: &[&str] = &[
    "login logon signin signon",
    "logout logoff signout signoff",
    "register signup",
    "cart basket bag trolley",
    "delete remove trash",
    "add plus",
    "edit modify pencil",
    "previous prev back",
    "next forward continue proceed",
    "close dismiss",
    "search find lookup filter",
    "settings preferences options cog gear",
    "submit send",
    "buy purchase",
    "pay payment",
    "choose select pick",
    "quantity qty",
    "password passwd pwd",
    "phone telephone tel",
    "message msg",
    "image img picture photo",
    "information info",
    "documentation docs",
    "navigation nav navbar",
    "pagination paginate paging pager paginator",
    "menu hamburger burger bars",
    "dialog modal popup",
    "coupon voucher promo",
    "refresh reload",
];

/// Words that often replace one another, but also stand side by side. Only a baseline can tell which has happened.
pub const KINDRED: &[&str] = &[
    "ok save apply confirm submit done update",
    "ok yes confirm",
    "close hide collapse",
    "open show expand view",
    "add create new insert",
    "save create",
    "clear reset",
    "run execute start",
    "buy pay order checkout",
    "download export",
    "edit change rename",
];

/// Words that exclude one another: a control named by one is not the control named by another.
pub const OPPOSITES: &[&str] = &[
    "add delete edit view copy",
    "create delete edit",
    "new delete edit",
    "choose delete clear",
    "save cancel delete reset discard clear",
    "submit cancel reset discard clear",
    "confirm cancel",
    "apply cancel reset clear",
    "ok cancel",
    "buy cancel refund sell",
    "pay cancel refund",
    "checkout cancel",
    "next previous first last cancel",
    "login logout register",
    "open close",
    "show hide",
    "expand collapse",
    "enable disable",
    "activate deactivate",
    "connect disconnect",
    "accept reject",
    "accept decline",
    "approve reject",
    "allow deny block",
    "yes no",
    "up down left right",
    "upload download",
    "import export",
    "increase decrease",
    "increment decrement",
    "add minus",
    "start stop pause end",
    "play pause stop",
    "undo redo",
    "upgrade downgrade",
    "deposit withdraw",
    "minimum maximum",
    "min max",
    "minimize maximize",
    "ascending descending",
    "billing shipping",
    "public private",
    "archive restore delete",
    "day week month year",
    "weiter zurück abbrechen",
    "speichern löschen abbrechen hinzufügen",
    "suivant précédent annuler enregistrer supprimer ajouter",
    "siguiente anterior cancelar guardar eliminar añadir",
    "далее назад отмена сохранить удалить добавить",
    "保存 删除 削除 取消 添加 追加",
];

/// Words that change how much an action does.
pub const QUALIFIERS: &str = "all everything draft not without permanently forever later";

/// Words that a control shows when something is wrong, rather than when it was reworded.
pub const TROUBLE: &str = "error failed undefined null nan unavailable sold stock retry loading expired denied \
    forbidden missing oops";

/// Words that say little about which element this is: grammar, and names of kinds of element.
pub const FILLER: &str = "the to of for and or in on at by with your my our this that it is here now please click \
    button btn link input field box icon item label text element container wrapper wrap inner outer widget \
    component cta data test testid qa aria html htm php www http https com org png svg jpg gif true false";

/// Class names that say how an element looks, or what state it is in.
pub const PRESENTATIONAL: &str = "primary secondary success danger warning light dark default outline flat ghost small \
    large medium sm md lg xl xs col row flex grid block inline float pull center align justify items content margin \
    padding border rounded shadow bg color font bold muted gray grey red green blue white black full auto active \
    focus focused hover selected current disabled visible hidden fade fas far fab solid regular fill group form fw";

/// Endings that are written without a separator, as in `deletelink`.
pub const GLUED_ENDINGS: &[&str] = &["link", "button", "btn", "box", "bar", "menu", "icon", "field", "item"];

/// How the classes of the common icon sets begin.
pub const ICON_PREFIXES: &[&str] =
    &["fa-", "bi-", "mdi-", "ti-", "pi-", "bx-", "ri-", "icon-", "lucide-", "feather-", "glyphicon-", "anticon-"];

/// The names that icon sets give to one picture.
pub const ICONS: &[&str] = &[
    "bars list menu menu-2 menu-hamburger navicon",
    "times x xmark close",
    "cog cogs gear gears settings",
    "trash trash-can delete",
    "search magnifying-glass magnify",
    "user person account",
    "home house",
    "envelope mail email",
    "pencil pen edit pen-to-square pencil-square",
    "ellipsis ellipsis-h ellipsis-v three-dots three-dots-vertical dots dots-vertical more-vertical more-horizontal",
    "comments comment chat chat-text message",
    "sync refresh rotate arrow-clockwise",
];
