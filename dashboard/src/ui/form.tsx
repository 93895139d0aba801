import { Check, TriangleAlert } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId } from 'react';
import {
  Checkbox as AriaCheckbox,
  Switch as AriaSwitch,
  CheckboxGroup,
  FieldError,
  Input,
  Label,
  Text,
  TextField,
} from 'react-aria-components';
import { ApiError } from '../api/client';
import { Select } from './controls';
import './form.css';

interface FieldProps<Value> {
  label: string;
  hint?: string;
  value: Value;
  onChange(value: Value): void;
}

interface TextProps extends FieldProps<string> {
  error?: string;
  placeholder?: string;
  suggestions?: readonly string[];
  type?: 'datetime-local';
  readOnly?: boolean;
  autoFocus?: boolean;
  /** Its label is only for screen readers. */
  unlabelled?: boolean;
}

export function TextInput({ label, hint, error, placeholder, suggestions, readOnly, unlabelled, ...field }: TextProps) {
  const listId = useId();
  return (
    <TextField className="form-field" validationBehavior="aria" isInvalid={!!error} isReadOnly={readOnly} {...field}>
      <Label className={unlabelled ? 'visually-hidden' : 'form-label'}>{label}</Label>
      <Input
        className="field form-input"
        dir="auto"
        autoComplete="off"
        placeholder={placeholder}
        list={suggestions && listId}
      />
      {suggestions && (
        <datalist id={listId}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
      {hint && !error && (
        <Text slot="description" className="form-hint">
          {hint}
        </Text>
      )}
      <FieldError className="form-hint form-complaint">{error}</FieldError>
    </TextField>
  );
}

export function SelectInput<Value extends string>({
  hint,
  ...select
}: ComponentProps<typeof Select<Value>> & { hint?: string }) {
  return (
    <div className="form-field">
      <span className="form-label" aria-hidden="true">
        {select.label}
      </span>
      <Select {...select} />
      {hint && <span className="form-hint">{hint}</span>}
    </div>
  );
}

export function Checkbox({ children, ...props }: ComponentProps<typeof AriaCheckbox> & { children: ReactNode }) {
  return (
    <AriaCheckbox className="checkbox" {...props}>
      <span className="checkbox-box">
        <Check />
      </span>
      {children}
    </AriaCheckbox>
  );
}

interface CheckboxesProps extends FieldProps<string[]> {
  options: readonly { value: string; label: string }[];
  error?: string;
}

export function Checkboxes({ label, hint, error, options, ...group }: CheckboxesProps) {
  return (
    <CheckboxGroup className="form-field form-wide" validationBehavior="aria" isInvalid={!!error} {...group}>
      <Label className="form-label">{label}</Label>
      <div className="checkboxes">
        {options.map((option) => (
          <Checkbox key={option.value} value={option.value}>
            {option.label}
          </Checkbox>
        ))}
      </div>
      <Text slot="description" className="form-hint">
        {hint}
      </Text>
      <FieldError className="form-hint form-complaint">{error}</FieldError>
    </CheckboxGroup>
  );
}

export function Switch({ label, value, onChange, disabled }: FieldProps<boolean> & { disabled?: boolean }) {
  return (
    <AriaSwitch className="switch" aria-label={label} isSelected={value} isDisabled={disabled} onChange={onChange}>
      <span className="switch-track" />
      <span aria-hidden="true">{value ? 'On' : 'Off'}</span>
    </AriaSwitch>
  );
}

/** Why the collector did not take a form. */
export function FormError({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <p className="fact form-complaint" role="alert">
      <TriangleAlert />
      {error instanceof ApiError ? error.message : 'Cannot reach the collector. Try again once it is back.'}
    </p>
  );
}
