//! Changes to a page, and the right answer to each. The labels are model-labelled.

pub struct Scenario {
    pub title: &'static str,
    pub before: &'static str,
    pub after: &'static str,
    pub statement: &'static str,
    pub category: &'static str,
    /// The statement once it is healed from a baseline; `None` where it must stay as it is.
    pub healed: Option<&'static str>,
    /// Whether the locator's own words are enough for the same edit. Otherwise they must lead to none.
    pub heals_cold: bool,
}

const fn heal(
    title: &'static str,
    [before, after]: [&'static str; 2],
    [statement, healed]: [&'static str; 2],
    category: &'static str,
    heals_cold: bool,
) -> Scenario {
    Scenario { title, before, after, statement, category, healed: Some(healed), heals_cold }
}

const fn leave(
    title: &'static str,
    [before, after]: [&'static str; 2],
    statement: &'static str,
    category: &'static str,
) -> Scenario {
    Scenario { title, before, after, statement, category, healed: None, heals_cold: false }
}

/// Around every scenario's markup.
pub const LAYOUT: [&str; 2] = [
    "<header><a href=/>Home</a> <a href=/help>Help</a> <a href=/news>News</a></header><main><h1>Workshop</h1><p>Tools for everyone.</p>",
    "<p>Open on weekdays.</p></main><footer><a href=/legal>Imprint</a></footer>",
];

pub const SCENARIOS: &[Scenario] = &[
    leave(
        "a link that became plain text",
        [
            "<p>Stored: <a class=file-name href=/files/7>Floor plan</a></p>",
            "<p>Stored: <span class=file-name>Floor plan</span></p>",
        ],
        "expect(page.getByRole('link', { name: 'Floor plan' })).toBeVisible()",
        "actual_bug",
    ),
    leave(
        "a heading that only a tooltip still repeats",
        [
            "<a href=#new title='Book a bench'>Book</a><h2>Book a bench</h2><p>Pick a day.</p>",
            "<a href=#new title='Book a bench'>Book</a><p>Pick a day.</p>",
        ],
        "expect(page.getByText('Book a bench')).toBeVisible()",
        "actual_bug",
    ),
    heal(
        "an address that is encoded another way",
        [
            "<a href='#in?to=%2Fa'>Enter</a> <a href='#in?to=%2Fb'>Visit</a>",
            "<a href='#in?to=/a'>Enter</a> <a href='#in?to=/b'>Visit</a>",
        ],
        [r##"page.locator('a[href="#in?to=%2Fa"]').click()"##, "page.getByRole('link', { name: 'Enter' }).click()"],
        "test_outdated",
        true,
    ),
    heal(
        "a synonym",
        ["<button>Add to cart</button><button>Share</button>", "<button>Add to basket</button><button>Share</button>"],
        [
            "page.getByRole('button', { name: 'Add to cart' }).click()",
            "page.getByRole('button', { name: 'Add to basket' }).click()",
        ],
        "ui_change",
        true,
    ),
    heal(
        "other words on the same submit button",
        [
            "<form onsubmit='return false'><input name=q aria-label=Code><button type=submit id=go>Redeem</button></form>",
            "<form onsubmit='return false'><input name=q aria-label=Code><button type=submit id=go>Use it now</button></form>",
        ],
        [
            "page.getByRole('button', { name: 'Redeem' }).click()",
            "page.getByRole('button', { name: 'Use it now' }).click()",
        ],
        "ui_change",
        false,
    ),
    heal(
        "a renamed test id",
        ["<label>Nickname <input data-testid=nick></label>", "<label>Nickname <input data-testid=handle></label>"],
        ["page.getByTestId('nick').fill('zed')", "page.getByTestId('handle').fill('zed')"],
        "test_outdated",
        false,
    ),
    heal(
        "a respelt id",
        ["<button id=export-csv>Download</button>", "<button id=exportCsvButton>Download</button>"],
        ["page.locator('#export-csv').click()", "page.getByRole('button', { name: 'Download' }).click()"],
        "test_outdated",
        true,
    ),
    heal(
        "a link that became a button",
        ["<a href=#out>Log out</a>", "<button>Log out</button>"],
        [
            "page.getByRole('link', { name: 'Log out' }).click()",
            "page.getByRole('button', { name: 'Log out' }).click()",
        ],
        "ui_change",
        true,
    ),
    heal(
        "a strict-mode violation",
        ["<button>Save</button>", "<button>Save</button><button>Save as template</button>"],
        [
            "page.getByRole('button', { name: 'Save' }).click()",
            "page.getByRole('button', { name: 'Save', exact: true }).click()",
        ],
        "test_outdated",
        true,
    ),
    heal(
        "the wrong kind of element",
        ["<input id=city aria-label=City>", "<div id=city><input aria-label=City></div>"],
        ["page.locator('#city').fill('Oslo')", "page.getByRole('textbox', { name: 'City' }).fill('Oslo')"],
        "test_outdated",
        true,
    ),
    heal(
        "a hidden twin",
        [
            "<a href=#plans class=plans>Plans</a>",
            "<nav hidden><a href=#plans class=plans>Plans</a></nav><a href=#plans class=plans>Plans</a>",
        ],
        ["page.locator('.plans').click()", "page.getByRole('link', { name: 'Plans' }).click()"],
        "test_outdated",
        true,
    ),
    heal(
        "a script without spaces",
        [
            "<button>カートに入れる</button><button>共有</button>",
            "<button>今すぐカートに入れてね</button><button>共有</button>",
        ],
        [
            "page.getByRole('button', { name: 'カートに入れる' }).click()",
            "page.getByRole('button', { name: '今すぐカートに入れてね' }).click()",
        ],
        "ui_change",
        false,
    ),
    heal(
        "one row of many",
        [
            "<ul><li id=row-a>Anvil <button class=x>Edit</button><li id=row-b>Bellows <button class=x>Edit</button><li id=row-c>Chisel <button class=x>Edit</button></ul>",
            "<ul><li>Chisel <button>Edit</button><li>Anvil <button>Edit</button><li>Bellows <button>Edit</button></ul>",
        ],
        [
            "page.locator('#row-b .x').click()",
            "page.getByRole('listitem').filter({ hasText: 'Bellows' }).getByRole('button', { name: 'Edit' }).click()",
        ],
        "test_outdated",
        false,
    ),
    heal(
        "only the broken link of a chain",
        [
            "<div class=product-card>Anvil <button>Buy</button></div><div class=product-card>Chisel <button>Buy</button></div>",
            "<div class=tile>Anvil <button>Buy</button></div><div class=tile>Chisel <button>Buy</button></div>",
        ],
        [
            "page.locator('.product-card').filter({ hasText: 'Chisel' }).getByRole('button').click()",
            "page.locator('.tile').filter({ hasText: 'Chisel' }).getByRole('button').click()",
        ],
        "test_outdated",
        false,
    ),
    heal(
        "a locator under a text assertion",
        ["<p>Total <b class=total-price>40</b></p>", "<p>Total <b class=totalPrice>40</b></p>"],
        [
            "expect(page.locator('.total-price')).toHaveText('40')",
            "expect(page.locator('.totalPrice')).toHaveText('40')",
        ],
        "test_outdated",
        true,
    ),
    heal(
        "a counted list",
        [
            "<div class=hit>Anvil</div><div class=hit>Chisel</div>",
            "<div class=result>Anvil</div><div class=result>Chisel</div>",
        ],
        ["expect(page.locator('.hit')).toHaveCount(2)", "expect(page.locator('.result')).toHaveCount(2)"],
        "test_outdated",
        false,
    ),
    heal(
        "inside a frame",
        [
            "<iframe srcdoc='<p>Card</p><button id=pay-now>Pay</button>'></iframe>",
            "<iframe srcdoc='<p>Card</p><button id=payNow>Pay</button>'></iframe>",
        ],
        [
            "page.frameLocator('iframe').locator('#pay-now').click()",
            "page.frameLocator('iframe').getByRole('button', { name: 'Pay' }).click()",
        ],
        "test_outdated",
        true,
    ),
    leave(
        "Next is gone and Previous is left",
        ["<a class=pager href=#1>Previous</a> <a class=pager href=#3>Next</a>", "<a class=pager href=#1>Previous</a>"],
        "page.getByRole('link', { name: 'Next' }).click()",
        "actual_bug",
    ),
    leave(
        "the opposite in the same place",
        ["<button id=main-action>Add member</button>", "<button id=main-action>Delete member</button>"],
        "page.getByRole('button', { name: 'Add member' }).click()",
        "actual_bug",
    ),
    leave(
        "another feature in the same place",
        ["<button class='btn btn-primary'>Export</button>", "<button class='btn btn-primary'>Invite people</button>"],
        "page.getByRole('button', { name: 'Export' }).click()",
        "actual_bug",
    ),
    leave(
        "a button that shows a fault",
        ["<button id=buy>Buy</button>", "<button id=buy>Sold out</button>"],
        "page.getByRole('button', { name: 'Buy' }).click()",
        "actual_bug",
    ),
    leave(
        "a missing translation",
        ["<button id=checkout>Check out now</button>", "<button id=checkout>cart.checkout_label</button>"],
        "page.getByRole('button', { name: 'Check out now' }).click()",
        "actual_bug",
    ),
    leave(
        "another price on the button",
        ["<button id=pay>Pay $40</button>", "<button id=pay>Pay $45</button>"],
        "page.getByRole('button', { name: 'Pay $40' }).click()",
        "actual_bug",
    ),
    leave(
        "another row in the same place",
        [
            "<ul><li id=anvil>Anvil <button>Edit</button><li id=bellows>Bellows <button>Edit</button><li id=chisel>Chisel <button>Edit</button></ul>",
            "<ul><li id=anvil>Anvil <button>Edit</button><li id=drill>Drill <button>Edit</button><li id=chisel>Chisel <button>Edit</button></ul>",
        ],
        "page.locator('#bellows button').click()",
        "actual_bug",
    ),
    leave(
        "another record under the same test id",
        [
            "<a data-testid=user href=#a>Anvil</a> <a data-testid=user href=#b>Bellows</a>",
            "<a data-testid=user href=#a>Anvil</a> <a data-testid=user href=#d>Drill</a>",
        ],
        "page.getByText('Bellows').click()",
        "actual_bug",
    ),
    leave(
        "a field whose twin is in another form",
        [
            "<form><h2>Your account</h2><label for=mail>Email</label><input id=mail type=email><p>We never share it.</p></form>",
            "<form><h2>Your account</h2><label for=mail>Email</label><p>We never share it.</p></form><form><h2>Newsletter</h2><p>Once a month.</p><input aria-label=Email type=email></form>",
        ],
        "page.locator('#mail').fill('a@example.com')",
        "actual_bug",
    ),
    leave(
        "a lost button whose heading is left",
        ["<h2>Checkout</h2><button id=checkout>Go on</button>", "<h2>Checkout</h2>"],
        "page.locator('#checkout').click()",
        "actual_bug",
    ),
    leave(
        "a lost text whose box is left",
        [
            "<div class=welcome-banner><h2 class=welcome-title>Good morning</h2></div>",
            "<div class=welcome-banner style='height:9px'></div>",
        ],
        "expect(page.locator('.welcome-title')).toBeVisible()",
        "actual_bug",
    ),
    leave(
        "another asserted amount",
        ["<p id=sum>Total: 40</p>", "<p id=sum>Total: 45</p>"],
        "expect(page.getByText('Total: 40')).toBeVisible()",
        "actual_bug",
    ),
    leave(
        "another asserted outcome",
        ["<p id=state>Order confirmed</p>", "<p id=state>Order pending</p>"],
        "expect(page.getByText('Order confirmed')).toBeVisible()",
        "actual_bug",
    ),
    leave(
        "asserted text with a word added",
        ["<p id=state>Order confirmed</p>", "<p id=state>Order is now confirmed</p>"],
        "expect(page.getByText('Order confirmed')).toBeVisible()",
        "ui_change",
    ),
    leave(
        "asserted text that is now only a hidden name",
        [
            "<section><h2>Delivery</h2><p>By road.</p></section>",
            "<section aria-label=Delivery><p>By road.</p></section>",
        ],
        "expect(page.getByText('Delivery')).toBeVisible()",
        "actual_bug",
    ),
    leave(
        "a check for absence",
        ["<p>Fine</p>", "<p>Fine</p><p class=warning>Low stock</p>"],
        "expect(page.locator('.warning')).toBeHidden()",
        "actual_bug",
    ),
    leave(
        "an unexpected login page",
        ["<button id=save>Submit</button>", "<script>location.replace('/login')</script>"],
        "page.locator('#save').click()",
        "actual_bug",
    ),
    leave(
        "an error page",
        ["<a href=#home id=go-home>Start over</a>", "<script>location.replace('/500')</script>"],
        "page.locator('#go-home').click()",
        "actual_bug",
    ),
];
